//! What hooks and commands share. Each question has one owner here, and each module imports only those above it
//! in this list:
//!
//! | Module | Answers |
//! |---|---|
//! | `workspace` | Which project, which settings, who is asking, and may anything be stored? |
//! | `records` | What was said and done in a session, less what the user dropped? |
//! | `ledger` | Who saved, received or took over what? |
//! | `threads` | Which handoffs are there, which is meant, and is it this user's? |
//! | `sessions` | Which sessions are there, what became of each, and what does it inherit? |
//! | `brief` | What is the next context told, and how does that reach it? |
//! | `saving` | How does a draft become a handoff? |

pub mod brief;
pub mod caller;
pub mod checkout;
pub mod error;
pub mod guard;
pub mod ledger;
pub mod pinned;
pub mod records;
pub mod saving;
pub mod sessions;
pub mod threads;
pub mod workspace;
