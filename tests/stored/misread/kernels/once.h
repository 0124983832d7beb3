_Pragma("once")
+ 1
