//! Assembling the system prompt.

use super::listeners::Walk;
use super::reach::{SHORT_BUDGET, Waiter, deliver};
use super::waterfall::{Innermost, waterfall};
use super::{Caller, Purpose, Running};
use crate::compose::Row;
use crate::registry;
use plugd_proto::wire::{Level, Method, Prompt, Section, WriteSection, event};
use plugd_proto::{Code, Fault, Json};

/// The sections and the tools that the caller's presets see, after the `system-prompt/assemble` waterfall.
pub async fn assemble(caller: &Caller) -> Result<Prompt, Fault> {
    let (registry, presets) = (&caller.daemon.registry, &caller.origin().presets);
    let persona = presets.iter().rev().find_map(|preset| preset.prompt());
    let mut sections =
        Vec::from_iter(persona.map(|text| Section { name: "preset".into(), text: Some(text), ..Section::default() }));
    for section in registry.sections(presets) {
        let text = match write(caller, &section).await {
            Ok(text) => text,
            Err(fault) if section.definition.complete || caller.cancellation.is_cancelled() => return Err(fault),
            // One plugin's trouble must not cost the others their sections.
            Err(fault) => {
                let warning = format!("the section {:?} is left out of a prompt: {fault}", section.definition.name);
                caller.daemon.logs.of(&section.row).note(Level::Warn, &warning);
                continue;
            }
        };
        sections.push(Section { name: section.name.clone(), text: Some(text), ..section.definition.clone() });
    }
    sections.retain(|section| section.text.as_ref().is_some_and(|text| !text.trim().is_empty()));
    sections.sort_by(|a, b| a.order.total_cmp(&b.order));
    match &sections.iter().filter(|section| section.complete).collect::<Vec<_>>()[..] {
        [] => {}
        [whole] => sections = vec![(*whole).clone()],
        [one, another, ..] => {
            return Err(Fault::new(format!(
                "the sections {:?} and {:?} both claim to be the whole prompt",
                one.name, another.name
            )));
        }
    }
    let tools = caller.origin().shown(registry.tools(presets));
    let prompt = Prompt { sections, tools: tools.iter().map(|tool| tool.public_definition()).collect() };
    let listeners = registry.listeners(event::ASSEMBLE);
    if listeners.is_empty() {
        return Ok(prompt);
    }
    let mut walk = Walk::new(&listeners, None);
    walk.patient = true;
    Ok(waterfall(walk, caller, &Json::of(&prompt), &Payload).await?.into_value().decode()?)
}

/// The prompt's text for an MCP client or, for one that sees `only` one row, that row's own sections.
pub async fn instructions(caller: &Caller, only: Option<&Row>) -> String {
    let mut prompt = match assemble(caller).await {
        Ok(prompt) => prompt,
        Err(fault) => return format!("plugd could not assemble its instructions: {fault}"),
    };
    if let Some(row) = only {
        let mut own = caller.daemon.registry.sections(&caller.origin().presets);
        own.retain(|section| section.row.index == row.index);
        prompt.sections.retain(|section| own.iter().any(|it| it.name == section.name));
    }
    let entrance = caller.origin().entrance();
    prompt.sections.retain(|section| Some(&section.name) != entrance.as_ref());
    prompt.text()
}

/// The text of the section with that name, if the caller's presets see one.
pub async fn section_text(caller: &Caller, name: &str) -> Result<Option<String>, Fault> {
    match caller.daemon.registry.sections(&caller.origin().presets).iter().find(|section| section.name == name) {
        Some(section) => write(caller, section).await.map(Some),
        None => Ok(None),
    }
}

async fn write(caller: &Caller, section: &registry::Section) -> Result<String, Fault> {
    if let Some(text) = &section.definition.text {
        return Ok(text.clone());
    }
    let start = || async {
        let mut waiter = Waiter::new(caller);
        loop {
            if let Some(generation) =
                waiter.admit(&section.row, caller.daemon.registry.admission(section.unit, caller)).await?
            {
                let (question, budget) = (
                    WriteSection { name: section.definition.name.clone() },
                    section.row.timeout.or(Some(SHORT_BUDGET)),
                );
                return Ok(Running::addressed(
                    generation,
                    caller,
                    Purpose::Question(WriteSection::NAME),
                    budget,
                    &question,
                ));
            }
        }
    };
    // A prompt that lacks a section for a moment costs a model its cache twice.
    let text = match deliver(caller, &start).await {
        Err(fault) if fault.is(Code::PluginCrashed) => deliver(caller, &start).await,
        text => text,
    };
    Ok(text?.decode()?)
}

struct Payload;

impl Innermost for Payload {
    type Value = Json;

    async fn run(&self, _: &Caller, payload: &Json) -> Result<Json, Fault> {
        Ok(payload.clone())
    }

    fn encode(value: &Json) -> Json {
        value.clone()
    }
}
