//! What the driver compiles means what the user's files mean.
