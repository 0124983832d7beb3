//! A message names the real cause, and nothing is left behind.
