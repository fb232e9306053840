//! The part of the fold that follows the agent's todos. A host either rewrites the whole list or changes
//! one todo by its id, and the way that was used last counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::{Record, Todo, TodoStatus};
use crate::secrets::Secrets;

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
}

impl Todos {
    pub fn replace(&mut self, todos: Vec<Todo>, turn: usize, secrets: &Secrets) {
        let mut list = Vec::new();
        for (number, mut todo) in todos.into_iter().enumerate() {
            // Mostly only a status has changed, and the text is redacted already.
            let old = self.list.as_ref().and_then(|list| list.get(number));
            if old.is_none_or(|old| old.todo.content != todo.content) {
                todo.content = secrets.redact(&todo.content);
            }
            list.push(FoldedTodo { todo, number, turn });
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
            entry.todo.content = content;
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
        if let Some(list) = &mut self.list {
            list.retain(|entry| !is_dropped(entry.turn));
        }
        self.by_id.retain(|_, entry| !is_dropped(entry.turn));
    }

    pub fn list_in(self, record: &mut Record) {
        let mut entries = self
            .list
            .unwrap_or_else(|| self.by_id.into_values().collect());
        entries.sort_by_key(|entry| entry.number);
        record.todo_turns = entries.iter().map(|entry| entry.turn).collect();
        record.todos = entries.into_iter().map(|entry| entry.todo).collect();
    }
}
