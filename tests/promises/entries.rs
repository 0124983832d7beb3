//! Users' entries are neither lost nor ignored in silence.
