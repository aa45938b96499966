//! npm and PyPI, each played by a server on loopback.

use crate::rig::*;
use crate::web::Web;
use plugd_tests::Sandbox;
use serde_json::{Value, json};
use std::fs;

/// A plugin with no SDK, whose tool gives what its dependency exports.
const NODE_PLUGIN: &str = "const results = {
  describe: { protocol: 1, name: 'counter' },
  apply: { tools: [{ name: 'version', description: 'Answers.', parameters: { type: 'object' } }] },
  execute: { value: require('./package.json').version + require('suffix') },
}
require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line)
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }))
})";

fn with_registries() -> (Rig, Web) {
    let (sandbox, web) = (Sandbox::bare(), Web::start());
    let cache = sandbox.path("cache");
    let settings = [
        ("npm_config_registry", &*web.url),
        ("npm_config_cache", cache.to_str().unwrap()),
        ("PIP_INDEX_URL", &web.url),
        ("PIP_CONFIG_FILE", "/dev/null"),
        ("PIP_EXTRA_INDEX_URL", ""),
        ("PIP_FIND_LINKS", ""),
        ("PIP_NO_CACHE_DIR", "1"),
    ];
    (Rig::of(settings.into_iter().fold(sandbox, |sandbox, (name, value)| sandbox.with(name, value))), web)
}

/// Leaves its tarball in the workspace too, as `npm.tgz`.
fn publish_to_npm(rig: &Rig, web: &Web, mut manifest: Value, files: &[(&str, &str)]) {
    rig.write("package/package.json", manifest.to_string());
    files.iter().for_each(|(name, text)| rig.write(&format!("package/{name}"), text));
    rig.shell("tar -czf npm.tgz package; rm -r package");
    let [name, version] = ["name", "version"].map(|key| manifest[key].as_str().unwrap().to_owned());
    manifest["dist"] =
        json!({"tarball": web.put(&format!("/{name}-{version}.tgz"), fs::read(rig.path("npm.tgz")).unwrap())});
    web.put(
        &format!("/{name}"),
        json!({"name": name, "dist-tags": {"latest": version}, "versions": {&version: manifest}}).to_string(),
    );
}

fn publish_counter(rig: &Rig, web: &Web, version: &str) {
    publish_to_npm(rig, web, json!({"name": "suffix", "version": "1.0.0"}), &[("index.js", "module.exports = '!'")]);
    let manifest = json!({
        "name": "@acme/counter", "version": version, "dependencies": {"suffix": "1"},
        "scripts": {"postinstall": format!("touch {}", rig.path("script-ran").display())},
    });
    let files = [("plugd-plugin.yml", "command: [node, '${PLUGIN_DIR}/plugin.js']"), ("plugin.js", NODE_PLUGIN)];
    publish_to_npm(rig, web, manifest, &files);
}

#[test]
fn an_npm_package_runs_its_scripts_only_when_allowed() {
    let (rig, web) = with_registries();
    let before = rig.snapshot();
    publish_counter(&rig, &web, "1.0.0");
    rig.add("@acme/counter").ok();
    assert!(rig.answer("version").contains("1.0.0!") && !rig.path("script-ran").exists());

    publish_counter(&rig, &web, "2.0.0");
    assert!(rig.plugd(&["plugin", "update", "--allow-scripts"]).ok().contains("from 1.0.0 to 2.0.0"));
    assert!(rig.answer("version").contains("2.0.0!") && rig.path("script-ran").exists());
    rig.plugd(&["plugin", "remove", "@acme/counter"]).ok();
    assert!(rig.add("npm:absent").fails_with("FAILED").contains("404"));
    assert_eq!(rig.snapshot(), before);
}

#[test]
fn a_tarball_gets_its_dependencies_from_npm() {
    let (rig, web) = with_registries();
    publish_counter(&rig, &web, "1.0.0");
    rig.add("npm.tgz").ok();
    assert!(rig.answer("version").contains("1.0.0!") && !rig.path("script-ran").exists());
}

#[test]
fn an_npm_package_that_is_a_server_names_the_flag() {
    let (rig, web) = with_registries();
    publish_to_npm(&rig, &web, json!({"name": "weather-mcp", "version": "1.0.0", "bin": "cli.js"}), &[("cli.js", "")]);
    assert!(rig.add("weather-mcp").fails_with("FAILED").contains("--mcp weather-mcp -- npx -y 'weather-mcp'"));
}

/// Gives the name of the wheel, which is in the workspace too. `metadata` are more lines of its metadata.
fn publish_to_pypi(rig: &Rig, web: &Web, name: &str, metadata: &str, files: &[(&str, &str)]) -> String {
    let (info, wheel) = (format!("{name}-1.0.dist-info"), format!("{name}-1.0-py3-none-any.whl"));
    rig.write(
        &format!("wheel/{info}/METADATA"),
        format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{metadata}"),
    );
    rig.write(&format!("wheel/{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    files.iter().for_each(|(name, text)| rig.write(&format!("wheel/{name}"), text));
    rig.shell(&format!("cd wheel; find * -type f -printf '%p,,\\n' > ../RECORD; mv ../RECORD {info}"));
    rig.shell(&format!("cd wheel; python3 -m zipfile -c ../{wheel} *; rm -r ../wheel"));
    let url = web.put(&format!("/{wheel}"), fs::read(rig.path(&wheel)).unwrap());
    web.put(&format!("/{}/", name.replace('_', "-")), format!("<!DOCTYPE html><a href=\"{url}\">{wheel}</a>"));
    wheel
}

#[test]
fn a_pypi_package_runs_in_an_environment_with_its_dependencies() {
    let (rig, web) = with_registries();
    let before = rig.snapshot();
    publish_to_pypi(&rig, &web, "suffix", "", &[("suffix.py", "")]);
    let source = format!("import suffix\n{}", plugin("word", "one"));
    let files = [("acme_words/plugd-plugin.yml", "name: plugin.py"), ("acme_words/plugin.py", &source)];
    publish_to_pypi(&rig, &web, "acme_words", "Requires-Dist: suffix\n", &files);
    assert!(rig.add("pypi:Acme_Words>=1").ok().starts_with("Added acme-words 1.0 "));
    assert_eq!(rig.answer("word"), "one");
    rig.plugd(&["plugin", "remove", "acme-words"]).ok();
    assert_eq!(rig.snapshot(), before);
}

#[test]
fn a_wheel_that_is_a_server_names_the_flag() {
    let (rig, web) = with_registries();
    let files =
        [("tides.py", ""), ("tides-1.0.dist-info/entry_points.txt", "[console_scripts]\ntides-mcp = tides:main\n")];
    let said = rig.add(&publish_to_pypi(&rig, &web, "tides", "", &files)).fails_with("FAILED");
    assert!(said.contains("--mcp tides -- uvx --from") && said.contains("tides-mcp"), "{said}");
}
