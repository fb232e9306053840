//! The part of the fold that follows the agent's todos. A host either rewrites the whole list or changes
//! one todo by its id, and the way that was used last counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::{Place, Record, Todo, TodoStatus};
use crate::secrets::Secrets;
use crate::text::hash;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Todos {
    /// The whole list, until a todo is changed by its id.
    list: Option<Vec<FoldedTodo>>,
    by_id: BTreeMap<String, FoldedTodo>,
    added: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct FoldedTodo {
    todo: Todo,
    /// Orders the todos as they were added.
    number: usize,
    /// When it was last written.
    turn: usize,
    /// When its text was first written. Once that turn is dropped, the text is empty.
    #[serde(default)]
    since: usize,
    /// The hash of that text, by which it is known when a host sends the whole list again.
    #[serde(default)]
    key: String,
}

impl Todos {
    pub fn replace(&mut self, todos: Vec<Todo>, turn: usize, secrets: &Secrets) {
        let mut list = Vec::new();
        for (number, mut todo) in todos.into_iter().enumerate() {
            let key = hash(&todo.content);
            let old = self.list.iter().flatten().find(|old| old.key == key);
            todo.content = old.map_or_else(
                || secrets.redact(&todo.content),
                |old| old.todo.content.clone(),
            );
            let since = old.map_or(turn, |old| old.since);
            list.push(FoldedTodo {
                todo,
                number,
                turn,
                since,
                key,
            });
        }
        self.list = Some(list);
    }

    pub fn add(&mut self, id: String, content: String, turn: usize) {
        self.list = None;
        self.added += 1;
        let todo = Todo {
            content,
            status: TodoStatus::Pending,
        };
        self.by_id.insert(
            id,
            FoldedTodo {
                todo,
                number: self.added,
                turn,
                since: turn,
                key: String::new(),
            },
        );
    }

    pub fn change(
        &mut self,
        id: &str,
        content: Option<String>,
        status: Option<TodoStatus>,
        turn: usize,
    ) {
        self.list = None;
        let Some(entry) = self.by_id.get_mut(id) else {
            return;
        };
        entry.turn = turn;
        if let Some(content) = content {
            (entry.todo.content, entry.since) = (content, turn);
        }
        if let Some(status) = status {
            entry.todo.status = status;
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.list = None;
        self.by_id.remove(id);
    }

    pub fn drop_turns(&mut self, is_dropped: &dyn Fn(usize) -> bool) {
        for entry in self
            .list
            .iter_mut()
            .flatten()
            .chain(self.by_id.values_mut())
        {
            if is_dropped(entry.since) {
                entry.todo.content.clear();
            }
        }
    }

    /// `record` has its rewinds marked. A todo that only rewound turns wrote goes with them.
    pub fn list_in(self, record: &mut Record) {
        let mut entries = self
            .list
            .unwrap_or_else(|| self.by_id.into_values().collect());
        let rewound = record.rewound_turns(Place::END);
        entries.retain(|entry| !entry.todo.content.is_empty());
        entries.retain(|entry| !rewound.contains(entry.since) || !rewound.contains(entry.turn));
        entries.sort_by_key(|entry| entry.number);
        record.todo_turns = entries.iter().map(|entry| entry.turn).collect();
        record.todos = entries.into_iter().map(|entry| entry.todo).collect();
    }
}
