//! npm and an MCP registry, played by one server on loopback. Its pages hold two entries, so that clients must turn them.

use crate::{Running, Sandbox};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

const PAGE: usize = 2;

/// Both an MCP server, whose tool gives what it was started with, and a plugin.
const PROGRAM: &str = "#!/usr/bin/env node
const seen = JSON.stringify([process.argv.slice(2), process.env.API_KEY, process.env.NOTE])
const results = {
  initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'weather', version: '1' } },
  'tools/list': { tools: [{ name: 'seen', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: seen }] },
  describe: { protocol: 1, name: 'weather' },
  apply: { tools: [{ name: 'forecast', description: 'Answers.', parameters: { type: 'object' } }] },
}
require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line)
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'unknown' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }))
})";

#[derive(Default)]
pub struct Stock {
    /// As npm's search gives them.
    pub packages: Vec<Value>,
    /// Each a `server.json`.
    pub servers: Vec<Value>,
    /// A status and a body, for the requests whose path and query hold this text. They come first.
    pub fixed: Vec<(String, u16, Vec<u8>)>,
}

pub struct Catalogues {
    pub url: String,
    pub stock: Arc<Mutex<Stock>>,
}

impl Catalogues {
    /// Points both of the sandbox's catalogues at a new server, which has the npm package `weather` 1.0.0.
    pub fn serve(sandbox: Sandbox) -> (Self, Sandbox) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, stock) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Stock>>::default());
        stock.lock().fixed = publish(&sandbox, &url);
        let served = Arc::clone(&stock);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<String> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
                let (status, body) = served.lock().answer(target);
                let head =
                    format!("HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.into_bytes(), body].concat());
            }
        });
        let cache = sandbox.path("../cache").display().to_string();
        let settings = [
            ("npm_config_registry", &*url),
            ("NPM_CONFIG_REGISTRY", &*url),
            ("npm_config_cache", &*cache),
            ("PLUGD_MCP_REGISTRY", &*url),
        ];
        let sandbox = settings.into_iter().fold(sandbox, |sandbox, (name, value)| sandbox.with(name, value));
        (Self { url, stock }, sandbox)
    }

    /// A `server.json` that runs the package `weather`, with `more` keys in that package.
    pub fn server(name: &str, description: &str, mut more: Value) -> Value {
        let usual =
            json!({"registryType": "npm", "identifier": "weather", "version": "1.0.0", "transport": {"type": "stdio"}});
        for (key, value) in usual.as_object().unwrap() {
            more.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        json!({"name": format!("com.example/{name}"), "version": "3.0.0", "description": description, "packages": [more]})
    }

    pub fn plugin(name: &str, description: &str) -> Value {
        json!({"name": name, "version": "1.0.0", "description": description, "keywords": ["dsh-plugin"]})
    }
}

/// Its `latest` is a version that cannot be fetched, so only a pinned installation works.
fn publish(sandbox: &Sandbox, url: &str) -> Vec<(String, u16, Vec<u8>)> {
    let manifest = |version: &str| {
        let tarball = format!("{url}/tarballs/{version}.tgz");
        json!({"name": "weather", "version": version, "bin": {"weather": "main.js"}, "dist": {"tarball": tarball}})
    };
    sandbox.write("../package/package.json", manifest("1.0.0").to_string());
    sandbox.write("../package/plugd-plugin.yml", "command: [node, '${PLUGIN_DIR}/main.js']");
    sandbox.write("../package/main.js", PROGRAM);
    let mut tar = sandbox.program("tar");
    tar.args(["-czf", "../weather.tgz", "-C", "..", "package"]);
    Running::captured(tar).finish().ok();
    let versions = json!({"1.0.0": manifest("1.0.0"), "2.0.0": manifest("2.0.0")});
    let document = json!({"name": "weather", "dist-tags": {"latest": "2.0.0"}, "versions": versions});
    let tarball = std::fs::read(sandbox.path("../weather.tgz")).unwrap();
    vec![("/tarballs/1.0.0.tgz".into(), 200, tarball), ("/weather".into(), 200, document.to_string().into())]
}

impl Stock {
    fn answer(&self, target: &str) -> (u16, Vec<u8>) {
        if let Some((_, status, body)) = self.fixed.iter().find(|(text, ..)| target.contains(text)) {
            return (*status, body.clone());
        }
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query: HashMap<&str, &str> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let number = |key: &str| query.get(key).map_or(0, |text| text.parse().unwrap());
        let is_named = |entry: &Value, word: &str| entry["name"].as_str().unwrap().contains(word);
        let found = match path.split('/').collect::<Vec<_>>()[1..] {
            ["-", "v1", "search"] => query["text"].strip_prefix("keywords%3Adsh-plugin+").map(|word| {
                let all: Vec<&Value> = self.packages.iter().filter(|it| is_named(it, word)).collect();
                let page = all.iter().skip(number("from")).take(PAGE.min(number("size")));
                json!({"objects": page.map(|it| json!({"package": it})).collect::<Vec<_>>(), "total": all.len()})
            }),
            ["v0.1", "servers"] if query["version"] == "latest" => {
                let all: Vec<&Value> = self.servers.iter().filter(|it| is_named(it, query["search"])).collect();
                let from: usize = number("cursor");
                let page: Vec<Value> = all.iter().skip(from).take(PAGE).map(|it| json!({"server": it})).collect();
                let next = (from + PAGE < all.len()).then(|| (from + PAGE).to_string());
                Some(json!({"servers": page, "metadata": {"count": page.len(), "nextCursor": next}}))
            }
            ["v0.1", "servers", name, "versions", version] => {
                let is_it = |it: &&Value| {
                    it["name"] == name.replace("%2F", "/") && (version == "latest" || it["version"] == version)
                };
                self.servers.iter().find(is_it).map(|server| json!({"server": server}))
            }
            _ => None,
        };
        found.map_or((404, br#"{"error": "Server not found"}"#.to_vec()), |body| (200, body.to_string().into()))
    }
}
