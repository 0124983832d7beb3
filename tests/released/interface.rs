//! Every public item, flag and variable of release 3232d7d.
