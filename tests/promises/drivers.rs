//! A change to a driver or its settings changes the key.
