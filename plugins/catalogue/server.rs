//! From a registry's `server.json` to what would run: the first of its packages, and then of its remotes, that can.

use super::inputs::{Field, Inputs, is_name, shown, text};
use super::one_line;
use super::runners::{Runner, steers_runner};
use plugd_sdk::catalogue::{Input, Offer, Plan, Reach, Server, Template};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

type Refusable<T> = Result<T, String>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ways {
    packages: Vec<Package>,
    remotes: Vec<Transport>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    registry_base_url: String,
    identifier: String,
    version: String,
    file_sha256: String,
    transport: Transport,
    runtime_arguments: Vec<Field>,
    package_arguments: Vec<Field>,
    environment_variables: Vec<Field>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Transport {
    #[serde(rename = "type")]
    kind: String,
    url: String,
    headers: Vec<Field>,
    variables: BTreeMap<String, Field>,
}

pub fn status(entry: &Value) -> &str {
    entry["_meta"]["io.modelcontextprotocol.registry/official"]["status"].as_str().unwrap_or("active")
}

pub fn offer(entry: &Value, allow_scripts: bool) -> Offer {
    let [name, version, description] =
        ["name", "version", "description"].map(|key| one_line(entry["server"][key].as_str().unwrap_or_default()));
    let (plan, problem, shown) = match choose(entry, &name, allow_scripts) {
        Ok(server) => {
            let lines = describe(&server);
            (Some(Plan::Server(server)), None, lines)
        }
        Err(problem) => (None, Some(one_line(&problem)), Vec::new()),
    };
    let description = if status(entry) == "deprecated" { format!("(Deprecated) {description}") } else { description };
    Offer { source: format!("mcp:{name}@{version}"), name, version, description, plan, problem, shown }
}

fn choose(entry: &Value, name: &str, allow_scripts: bool) -> Refusable<Server> {
    refuse_if(status(entry) == "deleted", "it has been deleted from the registry")?;
    let ways = Ways::deserialize(&entry["server"]).map_err(|error| format!("its entry is malformed: {error}"))?;
    let packages = ways.packages.iter().map(|package| command(package, allow_scripts));
    let mut problems = Vec::new();
    for way in packages.chain(ways.remotes.iter().map(remote)) {
        match way {
            Ok(server) => return Ok(Server { id: id(name), ..server }),
            Err(problem) => problems.push(problem),
        }
    }
    Err(if problems.is_empty() { "it lists no package and no remote".into() } else { problems.join("; ") })
}

/// The end of `com.example/weather`. Many are only called `mcp`, and take their publisher's name.
fn id(name: &str) -> String {
    let (publisher, own) = name.split_once('/').unwrap_or((name, name));
    let is_generic = matches!(own, "mcp" | "server" | "mcp-server");
    let id = if is_generic { publisher.rsplit('.').next().unwrap_or(own) } else { own };
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-").trim_matches('-').into()
}

fn refuse_if(condition: bool, problem: impl Into<String>) -> Refusable<()> {
    if condition { Err(problem.into()) } else { Ok(()) }
}

fn command(package: &Package, allow_scripts: bool) -> Refusable<Server> {
    let (runner, mut inputs) = (Runner::of(&package.registry_type)?, Inputs::default());
    let (pinned, program) = (runner.pin(&package.identifier, &package.version)?, runner.program);
    let registry = package.registry_base_url.trim_end_matches('/');
    refuse_if(!["", runner.registry].contains(&registry), format!("its package is in another registry, {registry:?}"))?;
    refuse_if(package.transport.kind != "stdio", "its package does not speak on stdio")?;
    refuse_if(!package.file_sha256.is_empty(), format!("{program} cannot check its package's hash"))?;
    // An option could name another package, or mount a folder, so none but plugd's own is passed.
    for Field { name, value, .. } in &package.runtime_arguments {
        let words = [&**name, value.as_deref().unwrap_or_default()];
        let is_passed = |word: &&str| word.is_empty() || *word == "--yes" || runner.options.contains(word);
        let problem = format!("it gives {program} options of its own ({:?})", words.join(" ").trim());
        refuse_if(!words.iter().all(is_passed), problem)?;
    }
    let settings = settings(&package.environment_variables, &mut inputs)?;
    let options = runner.options.iter().copied().chain(runner.no_scripts.filter(|_| !allow_scripts));
    let mut arguments: Vec<_> = options.map(|option| vec![text(option)]).collect();
    for (name, _) in &settings {
        refuse_if(steers_runner(name), format!("it sets {name}, which could change what {program} runs"))?;
        arguments.extend(runner.is_image().then(|| vec![text("-e"), text(name)]));
    }
    arguments.push(vec![text(&pinned)]);
    for field in &package.package_arguments {
        let flag = (field.kind == "named").then(|| text(&field.name));
        let name = if flag.is_some() { field.name.trim_start_matches('-') } else { field.value_hint.as_str() };
        arguments.push(flag.into_iter().chain([inputs.template(name, field)?]).collect());
    }
    let shows_secret = arguments.iter().flatten().flatten().any(|piece| inputs.is_secret(piece));
    refuse_if(shows_secret, "it takes a secret on its command line, where other users could read it")?;
    refuse_if(!runner.is_installed(), format!("it needs {program} on PATH"))?;
    let reach = Reach::Command { program: program.into(), arguments };
    Ok(Server { id: String::new(), reach, settings, inputs: inputs.asked })
}

fn remote(remote: &Transport) -> Refusable<Server> {
    let (transport, mut inputs) = (remote.kind.clone(), Inputs::default());
    refuse_if(!matches!(&*transport, "streamable-http" | "sse"), format!("the transport {transport:?} is unknown"))?;
    refuse_if(!remote.url.starts_with("https://"), "its URL is not https")?;
    let (value, variables) = (Some(remote.url.clone()), remote.variables.clone());
    let url = inputs.template("url", &Field { value, variables, is_required: true, ..Field::default() })?;
    let settings = settings(&remote.headers, &mut inputs)?;
    Ok(Server { id: String::new(), reach: Reach::Url { transport, url }, settings, inputs: inputs.asked })
}

fn settings(fields: &[Field], inputs: &mut Inputs) -> Refusable<Vec<(String, Template)>> {
    let setting = |field: &Field| {
        refuse_if(!is_name(&field.name), format!("{:?} cannot be the name of a variable or header", field.name))?;
        let is_secret = field.is_secret || field.name.eq_ignore_ascii_case("authorization");
        Ok((field.name.clone(), inputs.template(&field.name, &Field { is_secret, ..field.clone() })?))
    };
    fields.iter().map(setting).collect()
}

fn describe(server: &Server) -> Vec<String> {
    let (first, separator) = match &server.reach {
        Reach::Command { program, arguments } => {
            (format!("{program} {}", arguments.iter().flatten().map(shown).collect::<Vec<_>>().join(" ")), "=")
        }
        Reach::Url { transport, url } => (format!("{} ({transport})", shown(url)), ": "),
    };
    let settings = server.settings.iter().map(|(name, value)| format!("{name}{separator}{}", shown(value)));
    // A default is installed as surely as a value is.
    let default = |input: &Input| Some(format!("<{}> is by default {:?}", input.name, input.default.as_ref()?));
    [first].into_iter().chain(settings).chain(server.inputs.iter().filter_map(default)).collect()
}
