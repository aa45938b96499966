//! Who may have the console's files, and its control API.

use crate::Site;
use crate::client::Client;
use std::io::Read;

fn socket(client: &Client) -> Client {
    let client = client.at("/api").with("connection", "upgrade").with("upgrade", "websocket");
    client.with("sec-websocket-version", "13").with("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==")
}

#[test]
fn the_api_takes_only_the_full_token_and_only_from_its_own_origin() {
    let site = Site::start(&["--allow-origin", "http://app.test", "--no-auth"]);
    let status = |client: &Client| socket(client).send("GET", "").status;
    assert_eq!(status(&site.client), 101);
    assert_eq!(status(&site.client.with("origin", &format!("http://{}", site.client.address))), 101);
    let same_port = format!("http://{}", site.client.address).replace("127.0.0.1", "[::1]");
    for origin in ["http://app.test", "http://127.0.0.1:1", &same_port, "null"] {
        assert_eq!(status(&site.client.with("origin", origin)), 403, "{origin}");
    }
    assert_eq!(status(&site.client.with("host", "rebound.test")), 403);
    assert_eq!(status(&site.bound("narrow")), 403);
    assert_eq!(status(&site.client.without("authorization")), 401);
    assert_eq!(site.client.at("/api").send("POST", "{}").status, 400);
}

#[test]
fn the_pass_opens_the_files_and_nothing_else() {
    let site = Site::start(&[]);
    let stranger = site.client.without("authorization");
    let status = |client: &Client, path| client.at(path).send("GET", "").status;
    assert_eq!(["/", "/console/", "/console/main.js"].map(|path| status(&stranger, path)), [401, 303, 401]);
    assert_eq!(site.bound("narrow").at("/console/pass").send("POST", "").status, 403);

    let given = site.client.at("/console/pass").send("POST", "");
    let visitor = stranger.with("cookie", given.header("set-cookie").unwrap().split(';').next().unwrap());
    let page = visitor.at("/console/").send("GET", "");
    assert!(page.status == 200 && page.header("content-security-policy").unwrap().contains("default-src 'none'"));
    assert_eq!(status(&visitor, "/console/../templates/js/plugin.js"), 404);
    assert_eq!([socket(&visitor).send("GET", "").status, visitor.ping()], [401; 2]);
}

#[test]
fn revoking_the_token_closes_its_sockets() {
    let site = Site::start(&[]);
    let mut stream = socket(&site.client).open("GET", "");
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 101");
    site.sandbox.plugd(&["token", "--revoke"]).ok();
    stream.read_to_end(&mut Vec::new()).expect("the socket stayed open");
}
