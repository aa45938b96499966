//! Checks by an extension's schemas, in a process of its own. A short schema can take exponential time and memory.

use crate::bounded;
use plugd_sdk::wire::ToolDefinition;
use plugd_sdk::{Code, Fault, Json, Result};
use rustix::process::Resource;
use serde_json::{Value, json};
use std::io::{self, Write};
use tokio::io::AsyncWriteExt;

/// Makes a run of this program a checker.
const ROLE: &str = "PLUGD_CHECK_SCHEMAS";
const LIMITS: [(Resource, u64); 2] = [(Resource::Cpu, 2), (Resource::Data, 128 << 20)];
const STACK_BYTES: usize = 8 << 20;

pub async fn check_parameters(tools: &[ToolDefinition]) -> Result<()> {
    problem(tools, None).await?.map_or(Ok(()), |problem| Err(Fault::new(problem)))
}

pub async fn check_arguments(tool: &ToolDefinition, arguments: &Value) -> Result<()> {
    let problem = problem(std::slice::from_ref(tool), Some(arguments)).await?;
    problem.map_or(Ok(()), |problem| Err(Code::InvalidArgs.fault(problem)))
}

async fn problem(tools: &[ToolDefinition], arguments: Option<&Value>) -> Result<Option<String>> {
    let (mut child, task) = (bounded::start(ROLE, "1")?, Json::of(&(tools, arguments)));
    if let Some(mut input) = child.stdin.take() {
        // If it ends before it has read everything, its status says so.
        let _ = input.write_all(task.text().as_bytes()).await;
    }
    let output = child.wait_with_output().await?;
    if !output.status.success() {
        return Ok(Some("the tool's schema is too complex to check".into()));
    }
    Ok(Some(String::from_utf8(output.stdout)?).filter(|problem| !problem.is_empty()))
}

/// In a process that [`problem`] started, writes the first problem to stdout.
pub fn serve_if_asked() -> Option<io::Result<()>> {
    std::env::var_os(ROLE).map(|_| serve())
}

fn serve() -> io::Result<()> {
    let task = io::read_to_string(io::stdin())?;
    let (tools, arguments): (Vec<ToolDefinition>, Option<Value>) = serde_json::from_str(&task)?;
    let check_all = move || tools.iter().find_map(|tool| check(tool, arguments.as_ref()).err());
    let problem = bounded::run(&LIMITS, STACK_BYTES, check_all)?.unwrap_or_default();
    io::stdout().write_all(problem.as_bytes()).and_then(|()| io::stdout().flush())
}

fn check(tool: &ToolDefinition, arguments: Option<&Value>) -> std::result::Result<(), String> {
    let unusable = |cause: String| format!("the parameters of {:?} are no schema: {cause}", tool.name);
    let schema = tool.parameters.as_ref().map_or(Ok(json!({})), Json::decode::<Value>);
    let schema = schema.map_err(|error| unusable(error.to_string()))?;
    let built = jsonschema::options().offline().should_validate_formats(false).build(&schema);
    let validator = built.map_err(|error| unusable(error.to_string()))?;
    let Some(arguments) = arguments else { return Ok(()) };
    validator
        .validate(arguments)
        .map_err(|error| format!("arguments{}: {}", error.instance_path().as_str(), error.masked()))
}
