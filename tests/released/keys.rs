//! The keys of release 3232d7d, which name users' entries.
