//! A model server that answers as a test says, in OpenAI's format or in Anthropic's by the path that is asked for.
//!
//! ```ignore
//! let model = Model::replying([Reply::new().call("greet", r#"{"name":"Ada"}"#), Reply::new().text("Done.")]);
//! let sandbox = Sandbox::new(rows).with_model(&model);
//! // …
//! assert_eq!(model.request(1).last_message()["content"], "Hello, Ada!");
//! ```

mod anthropic;
mod connection;
mod openai;
mod reply;

pub use reply::{Hold, Reply};

use crate::wait_for;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    OpenAi,
    Anthropic,
}

/// A request for a reply, as it arrived.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// How many came before it.
    pub number: usize,
    /// When its last byte was read.
    pub arrived: Instant,
    pub path: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
    hung_up: Arc<AtomicBool>,
}

#[derive(Clone)]
pub struct Model {
    port: u16,
    script: Arc<Script>,
}

type Answer = Box<dyn Fn(&ModelRequest) -> Reply + Send + Sync>;

struct Script {
    queue: Mutex<VecDeque<Reply>>,
    otherwise: Answer,
    requests: Mutex<Vec<Arc<ModelRequest>>>,
    listing: Mutex<Value>,
}

impl Model {
    /// Gives these replies in turn, then those that are queued later, and refuses any further request.
    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let model = Self::answering(|_| Reply::error(400, "the script has no more replies"));
        model.script.queue.lock().extend(replies);
        model
    }

    /// Asks `answer` whenever no reply is queued.
    pub fn answering(answer: impl Fn(&ModelRequest) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Arc::new(Script {
            queue: Mutex::default(),
            otherwise: Box::new(answer),
            requests: Mutex::default(),
            listing: Mutex::new(json!([{"id": "scripted"}])),
        });
        let model = Self { port: listener.local_addr().unwrap().port(), script: Arc::clone(&script) };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = Arc::clone(&script);
                std::thread::spawn(move || connection::serve(&stream, &script));
            }
        });
        model
    }

    /// Sets the entries of its list of models.
    pub fn listing(self, models: Value) -> Self {
        *self.script.listing.lock() = models;
        self
    }

    /// Has it list its one model, `scripted`, with this context window.
    pub fn with_context_window(self, tokens: u64) -> Self {
        self.listing(json!([{"id": "scripted", "max_model_len": tokens}]))
    }

    pub fn queue(&self, reply: Reply) {
        self.script.queue.lock().push_back(reply);
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The requests for replies so far. Those for the list of models are not among them.
    pub fn requests(&self) -> Vec<Arc<ModelRequest>> {
        self.script.requests.lock().clone()
    }

    /// Waits for a request. The first is number 0.
    #[track_caller]
    pub fn request(&self, number: usize) -> Arc<ModelRequest> {
        wait_for(&format!("request {number} to the model"), || self.script.requests.lock().get(number).cloned())
    }
}

impl ModelRequest {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn messages(&self) -> Vec<Value> {
        serde_json::from_value(self.json()["messages"].take()).unwrap()
    }

    pub fn last_message(&self) -> Value {
        self.messages().pop().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| &*header.1)
    }

    /// Whether the client closed the connection before the reply was over.
    pub fn hung_up(&self) -> bool {
        self.hung_up.load(Ordering::Relaxed)
    }

    pub fn format(&self) -> Format {
        if self.path.ends_with("/messages") { Format::Anthropic } else { Format::OpenAi }
    }
}
