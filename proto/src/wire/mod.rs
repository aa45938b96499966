//! The messages of the plugin protocol. `docs/protocol.md` explains them, and [`schema`] describes them.
//!
//! Readers ignore fields they do not know, so a field can be added without a new [`VERSION`].

mod addressed;
mod approval;
mod context;
mod effects;
mod events;
mod jobs;
mod lifecycle;
mod policy;
mod prompt;
mod services;
mod tools;
mod workspace;

pub use approval::*;
pub use context::*;
pub use effects::*;
pub use events::*;
pub use jobs::*;
pub use lifecycle::*;
pub use policy::*;
pub use prompt::*;
pub use services::*;
pub use tools::*;
pub use workspace::*;

use crate::Json;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The version of the protocol, which is not that of plugd.
pub const VERSION: u32 = 1;

/// The params of a request.
pub trait Method: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    type Result: Serialize + DeserializeOwned + JsonSchema;
}

/// The params of a notification.
pub trait Notice: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
}

/// Params or a result with nothing to say.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! protocol {
    (
        $($group:literal in $wrapper:ident { $($name:literal: $params:ty => $result:ty,)* })*
        notifications { $($notice_name:literal: $notice:ty,)* }
    ) => {
        $($(impl Method for $params {
            const NAME: &'static str = $name;
            type Result = $result;
        })*)*

        $(impl Notice for $notice {
            const NAME: &'static str = $notice_name;
        })*

        fn methods(generator: &mut SchemaGenerator) -> Map<String, Value> {
            let mut methods = Map::new();
            $($(
                let (params, result) = (generator.subschema_for::<$wrapper<$params>>(), generator.subschema_for::<$result>());
                methods.insert($name.into(), json!({"sentBy": $group, "params": params, "result": result}));
            )*)*
            $(methods.insert($notice_name.into(), json!({"params": generator.subschema_for::<$notice>()}));)*
            methods
        }
    };
}

type Bare<T> = T;

protocol! {
    "daemon" in Bare {
        "describe": Describe => Description,
        "apply": Apply => Effects,
        "dispose": Dispose => Empty,
        "ping": Ping => Empty,
    }
    "daemon" in Addressed {
        "execute": Execute => ToolResult,
        "render": Render => ToolResult,
        "finalize": Finalize => Finalized,
        "present": Present => Presentation,
        "serve": Serve => Json,
        "event": Event => Verdict,
        "section": WriteSection => String,
        "job": RunJob => JobEnd,
    }
    "plugin" in Cited {
        "register": Effects => Empty,
        "unregister": Unregister => Empty,
        "next": Next => Json,
        "tools/list": ListTools => ToolList,
        "tools/execute": CallTool => ToolResult,
        "tools/present": PresentTool => Presentation,
        "services/lookup": LookUp => ServiceList,
        "services/call": CallService => Json,
        "events/lookup": LookUpEvent => Audience,
        "events/dispatch": Dispatch => Json,
        "prompt/assemble": Assemble => Prompt,
        "approval/request": AskApproval => Approval,
        "jobs/start": StartJob => Job,
        "jobs/list": ListJobs => JobList,
        "jobs/read": ReadJob => JobOutput,
        "jobs/kill": KillJob => JobKill,
        "session/end": EndSession => Empty,
        "workspace/describe": DescribeWorkspace => Workspace,
    }
    notifications {
        "cancel": Cancel,
        "progress": Progress,
        "chunk": Chunk,
        "log": Log,
    }
}

/// A JSON Schema whose `$defs` hold every message, with an index of them by method and by event.
pub fn schema() -> Value {
    let mut generator = SchemaGenerator::default();
    let methods = methods(&mut generator);
    let events = json!({
        event::PRE_EXECUTE: {"payload": generator.subschema_for::<ToolCall>(), "value": generator.subschema_for::<Decision>()},
        event::GUARD: {"payload": generator.subschema_for::<ToolCall>(), "value": generator.subschema_for::<Option<String>>()},
        event::EXECUTE: {"payload": generator.subschema_for::<ToolCall>(), "value": generator.subschema_for::<ToolResult>()},
        event::POST_EXECUTE: {"payload": generator.subschema_for::<Executed>(), "value": generator.subschema_for::<Review>()},
        event::RESULT: {"payload": generator.subschema_for::<CallRecord>()},
        event::APPROVAL: {"payload": generator.subschema_for::<ApprovalRequest>(), "value": generator.subschema_for::<Approval>()},
        event::ASSEMBLE: {"payload": generator.subschema_for::<Prompt>(), "value": generator.subschema_for::<Prompt>()},
        event::JOB_DONE: {"payload": generator.subschema_for::<Job>()},
        event::SESSION_ENDED: {"payload": generator.subschema_for::<SessionEnded>()},
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("The plugd plugin protocol, version {VERSION}"),
        "x-methods": methods,
        "x-events": events,
        "$defs": generator.take_definitions(true),
    })
}
