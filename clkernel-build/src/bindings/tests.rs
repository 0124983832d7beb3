//! The front end and the generated text, with no device.
