//! The store.

use crate::{Console, MARKUP};
use plugd_tests::{Catalogues, Sandbox};
use serde_json::json;

#[test]
fn an_idle_catalogue_is_searched_and_its_offers_are_installed() {
    let sandbox =
        Sandbox::new("- { id: catalogue, idleTimeoutMs: 200 }").with_profile("web").with("MY_KEY", "hush-hush");
    let (catalogues, sandbox) = Catalogues::serve(sandbox);
    let key = json!({"name": "API_KEY", "description": MARKUP, "isRequired": true, "isSecret": true});
    catalogues.stock.lock().packages.push(Catalogues::plugin("weather", MARKUP));
    catalogues.stock.lock().servers.extend([
        Catalogues::server("weather-now", MARKUP, json!({"environmentVariables": [key]})),
        Catalogues::server("weather-desktop", "A bundle", json!({"registryType": "mcpb"})),
    ]);
    let mut console = Console::open(sandbox, "store");
    let Console { browser, sandbox, .. } = &mut console;
    sandbox.wait_for_state("catalogue", "idle");
    browser.fill("role=searchbox[name='Search the catalogues']", "weather");
    browser.click("role=button[name='Search']");
    browser.read("role=article[name='com.example/weather-desktop']", "It cannot be run here");

    let server = "role=article[name='com.example/weather-now']";
    browser.click(&format!("{server} >> summary"));
    browser.read(server, "npx -y --ignore-scripts weather@1.0.0");
    browser.read(server, MARKUP);
    for (variable, outcome) in
        [("", "API_KEY is required"), ("UNSET", "is not set"), ("MY_KEY", "Tools: weather-now__seen")]
    {
        browser.fill("role=textbox[name='API_KEY']", variable);
        browser.click(&format!("{server} >> role=button[name='Install']"));
        browser.read(server, outcome);
    }
    assert!(sandbox.call("weather-now__seen", json!({})).ok().contains("hush-hush"));

    let plugin = "role=article[name='weather']";
    browser.click(&format!("{plugin} >> summary"));
    browser.click(&format!("{plugin} >> role=button[name='Install']"));
    browser.read(plugin, "Tools: forecast");
    assert_eq!(browser.count("#injected"), 0);
}
