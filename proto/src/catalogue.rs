//! The contract of the service `catalogue`: what can be installed, and exactly what each entry would run.

use serde::{Deserialize, Serialize};

pub const CATALOGUE: &str = "catalogue";
pub const USUAL_LIMIT: usize = 20;
pub const MAX_LIMIT: usize = 250;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Catalogue {
    Npm,
    Mcp,
}

/// The params of `search`, which gives a [`Shelf`] for each catalogue.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub words: String,
    /// For each catalogue.
    pub limit: Option<usize>,
    pub only: Option<Catalogue>,
}

/// The params of `server`, which gives the [`Offer`] of one entry in the MCP registry.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Lookup {
    pub name: String,
    pub version: Option<String>,
    #[serde(default)]
    pub allow_scripts: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Shelf {
    pub catalogue: Catalogue,
    pub offers: Vec<Offer>,
    /// Whether a limit ended the search before the catalogue did.
    pub more: bool,
    /// What was found before it stays.
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Offer {
    /// What `plugd plugin add` takes, with the version.
    pub source: String,
    pub name: String,
    pub version: String,
    pub description: String,
    /// None if it cannot be run here.
    pub plan: Option<Plan>,
    /// Why it cannot.
    pub problem: Option<String>,
    /// The plan, in lines for a person.
    pub shown: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Plan {
    /// The offer's source is an npm package.
    Package,
    Server(Server),
}

#[derive(Serialize, Deserialize)]
pub struct Server {
    /// For its row.
    pub id: String,
    pub reach: Reach,
    /// The variables of a command, or the headers of a URL. One that lacks an input is left out.
    pub settings: Vec<(String, Template)>,
    pub inputs: Vec<Input>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// Each argument is one or two words, and is left out if it lacks an input.
    Command {
        program: String,
        arguments: Vec<Vec<Template>>,
    },
    Url {
        transport: String,
        url: Template,
    },
}

pub type Template = Vec<Piece>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Piece {
    Text(String),
    /// The name of an [`Input`].
    Input(String),
}

/// Something that the person supplies.
#[derive(Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub description: String,
    pub required: bool,
    pub secret: bool,
    pub default: Option<String>,
    /// If there are any, it must be one of them.
    pub choices: Vec<String>,
}
