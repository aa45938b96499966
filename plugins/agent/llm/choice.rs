//! Turns what a person typed for a model into an adapter and one of its models.

use super::known::PROVIDERS;
use plugd_sdk::agent::agents::NO_ADAPTER;
use plugd_sdk::agent::llm::{ADAPTERS, Describe, Description, adapter};
use plugd_sdk::{Code, Context, Empty, Fault, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub provider: String,
    pub model: String,
    pub context_window: Option<u64>,
}

/// `wanted` is `PROVIDER/MODEL`, a provider, or a model, whose name may have a slash of its own.
pub async fn choose(context: &Context, wanted: Option<&str>) -> Result<Choice> {
    let wanted = wanted.map(str::trim).filter(|wanted| !wanted.is_empty());
    let services = context.look_up(ADAPTERS).await?;
    let mut providers: Vec<&str> = services.iter().filter_map(|name| Some(name.split_once('/')?.1)).collect();
    // One that the user added comes before those that are always there.
    providers.sort_by_key(|name| (PROVIDERS.iter().position(|known| known.name == *name), *name));

    let named = wanted.map(|wanted| wanted.split_once('/').unwrap_or((wanted, "")));
    if let Some((provider, model)) = named.filter(|(provider, _)| providers.contains(provider)) {
        let offer = offer(context, provider, Some(model).filter(|model| !model.is_empty())).await?;
        return offer.map_err(|needs| Fault::coded(NO_ADAPTER, format!("{provider} is not ready: {needs}")));
    }

    let (mut ready, mut advice) = (Vec::new(), String::new());
    for provider in providers {
        match offer(context, provider, wanted).await {
            Ok(Ok(choice)) if wanted.is_none() => return Ok(choice),
            Ok(Ok(choice)) => ready.push(choice),
            Ok(Err(needs)) => advice += &format!("\n  {provider}: {needs}"),
            Err(fault) if fault.is(Code::Aborted) => return Err(fault),
            Err(fault) => advice += &format!("\n  {provider}: {}", fault.message),
        }
    }
    if ready.len() > 1 {
        for choice in &ready {
            let models: Result<Vec<String>> = context.call(&adapter(&choice.provider), "models", Empty {}).await;
            if models.is_ok_and(|models| models.contains(&choice.model)) {
                return Ok(choice.clone());
            }
        }
    }
    // An alias is on no list, but its family is known.
    let family = |model: &str| model.split('-').next().map(String::from);
    let is_kin = |choice: &&Choice| {
        PROVIDERS.iter().any(|known| known.name == choice.provider && family(known.model) == family(&choice.model))
    };
    ready.iter().find(is_kin).or(ready.first()).cloned().ok_or_else(|| {
        let local = "For a local server, set OPENAI_BASE_URL, for example to http://127.0.0.1:8080/v1.";
        let message = match &*advice {
            "" => "no model adapter is running; the bundle `agent` has them".into(),
            _ => format!("no model is ready. Do one of these:{advice}\n{local}"),
        };
        Fault::coded(NO_ADAPTER, message)
    })
}

/// What a provider has for `model`, or what it needs first.
async fn offer(context: &Context, provider: &str, model: Option<&str>) -> Result<Result<Choice, String>> {
    let asked = Describe { model: model.map(Into::into) };
    let description: Description = match context.call(&adapter(provider), "describe", &asked).await {
        // Only `stream` is required of an adapter.
        Err(fault) if fault.is(Code::MethodNotFound) => Description::default(),
        answer => answer?,
    };
    Ok(match (description.needs, description.model.or(asked.model)) {
        (Some(needs), _) => Err(needs),
        (None, None) => Err(format!("name a model, as in {provider}/MODEL")),
        (None, Some(model)) => {
            Ok(Choice { provider: provider.into(), model, context_window: description.context_window })
        }
    })
}
