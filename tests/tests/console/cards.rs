//! Markdown and cards: whatever a tool or a model writes is shown, and does nothing.

use crate::tools::showcase;
use crate::{Console, MARKUP};
use plugd_tests::{Browser, Sandbox};
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::net::TcpListener;

/// Runs the body of a function in the page, with the console's own modules and `input` in scope.
fn in_page(browser: &mut Browser, input: Value, body: &str) -> Value {
    browser.run(&format!(
        "return page.evaluate(async (input) => {{
            const {{ markdown }} = await import('./ui/markdown/markdown.js')
            const {{ toolCard }} = await import('./ui/cards/card.js')
            const show = async (view, text) => {{
                for (view.set(text); view.element.ariaBusy; ) await new Promise((done) => setTimeout(done))
                return view.element
            }}
            const main = document.querySelector('main')
            {body}
        }}, {input})"
    ))
}

#[test]
fn no_markdown_gives_anything_but_allowed_elements_and_growing_changes_nothing() {
    const PIECES: &str = "\n|\n|\n\n|\n\n|\r\n| |    |\t|word|é😀|*|**|~~|`|```|# |> |- |1. |- [x] |---|===|[|]|](|)|![|<|>|\\|&lt;|\
        [a]|[a]: |[l](javascript:alert(1))|[l](JAVA&#x09;SCRIPT:x)|![i](data:image/png,x)|<vbscript:x>|[l](//a.test)|\
        [l](https://a.test \"t\")|![i](http://a.test/i)|<a@a.test>|https://a.test|<div onclick=x>|<!--|-->|\u{202e}";
    let (table, mut random) = ("\n| a | b |\n|:-:|--:|\n| c |", fastrand::Rng::with_seed(7));
    let pieces: Vec<&str> = PIECES.split('|').chain([MARKUP, table]).collect();
    let mut chunk = || (0..random.usize(1..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    let mut texts: Vec<Vec<String>> = (0..150).map(|_| (0..10).map(|_| chunk()).collect()).collect();
    texts.push(vec![">".repeat(5000) + "deep"]);

    let mut console = Console::open(Sandbox::new("[]"), "tools");
    let script = "const found = new Set()
        await Promise.all(input.map(async (chunks) => {
            let [view, text] = [markdown(), '']
            for (const chunk of chunks) await show(view, text += chunk)
            if (!view.element.isEqualNode(await show(markdown(), text))) found.add(`grown: ${JSON.stringify(chunks)}`)
            for (const it of view.element.querySelectorAll('*')) {
                for (const name of [it.localName, it.protocol, ...it.getAttributeNames().map((name) => `@${name}`)]) found.add(name)
            }
            if (view.element.textContent.includes('\\u202e')) found.add('an override')
        }))
        return [...found].filter(Boolean)";
    let found: Vec<String> = serde_json::from_value(in_page(&mut console.browser, json!(texts), script)).unwrap();
    let allowed = "a blockquote br button code del div em figcaption figure h1 h2 h3 h4 h5 h6 hr input li ol p pre span \
        strong table td th tr ul http: https: mailto: @aria-label @aria-level @checked @class @disabled @href @rel \
        @start @target @title @type";
    let strays: Vec<_> = found.iter().filter(|name| !allowed.split(' ').any(|it| it == *name)).collect();
    assert!(strays.is_empty() && found.len() > 30, "{strays:#?} in {}", found.len());

    let script = "const view = markdown()
        const first = (await show(view, 'one\\n\\ntwo\\n\\nthr')).firstChild
        return (await show(view, 'one\\n\\ntwo\\n\\nthree\\n\\n- four')).firstChild === first";
    assert_eq!(in_page(&mut console.browser, json!(null), script), true);
}

#[test]
fn cards_show_what_they_are_given_and_reach_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let elsewhere = format!("http://{}/", listener.local_addr().unwrap());
    let mut console = Console::open(showcase(), "tools");
    let Console { browser, sandbox, .. } = &mut console;
    sandbox.wait_for_state("showcase", "active");
    browser.see("role=link[name=/^say/]");

    let picture = json!({"type": "image", "mimeType": "image/gif", "data": "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="});
    let cards = json!({
        "terminal": {"card": "terminal", "output": format!("\x1b[31mred\x1b[0m\u{202e}{MARKUP}{}", "x".repeat(100_000)), "exitCode": 2},
        "diff": {"card": "diff", "diffs": [{"path": MARKUP, "oldText": "a\nb\nc\nd\n", "newText": "a\nB\nc\nd\ne\n"}]},
        "search": {"card": "search", "files": [{"path": "f", "matches": [{"lineNumber": 7, "line": MARKUP}]}], "total": 1},
        "read": {"card": "read", "lines": [{"number": 3, "text": MARKUP}], "totalLines": 9},
        "web": {"card": "web", "sources": [{"url": "javascript:alert(1)", "title": MARKUP}, {"url": elsewhere}]},
        "malformed": {"card": "diff", "diffs": [7]},
    });
    let content = json!([{"type": "text", "text": MARKUP}, picture]);
    let input = json!({"cards": cards, "content": content, "text": format!("![alt]({elsewhere}) {MARKUP}")});
    let script = "main.replaceChildren(await show(markdown(), input.text))
        for (const [id, card] of Object.entries(input.cards)) {
            const view = toolCard({ name: input.content[0].text, arguments: {} })
            view.finish({ content: input.content, card })
            main.append(Object.assign(view.element, { id, open: true }))
        }";
    in_page(browser, input, script);
    browser.read(".markdown", &format!("Image “alt”: {elsewhere} {MARKUP}"));
    for id in cards.as_object().unwrap().keys() {
        browser.read(&format!("#{id} > .stack"), MARKUP);
    }
    let terminal = browser.read("#terminal", "exit status 2");
    assert!(terminal.contains("red⟨U+202E⟩<img") && terminal.len() < 30_000);
    let changed = browser.run("return page.locator('.removed, .added').allTextContents()");
    assert_eq!(changed, json!(["−b", "+B", "+e"]));
    browser.run("await page.waitForFunction(() => document.querySelector('#malformed img').naturalWidth === 1)");
    assert_eq!((browser.count("#injected"), browser.count("main img"), browser.count("#web a")), (0, 1, 1));

    let page = "<script>
        const attempts = [() => parent.localStorage.token, () => localStorage.token, () => document.cookie,
            () => fetch('ELSEWHERE'), () => fetch('/console/main.js', { mode: 'no-cors' }), () => open('ELSEWHERE').name,
            () => top.location = 'ELSEWHERE', () => Object.assign(new Image(), { src: 'ELSEWHERE' }).decode()]
        addEventListener('message', async ({ data }) => {
            const outcomes = await Promise.allSettled(attempts.map(async (attempt) => attempt()))
            out.textContent = `${data.call.name} ${data.theme}: ${outcomes.filter((it) => it.status === 'fulfilled').length} worked`
        })
        </script><p id=out style='height: 9000px'></p>";
    sandbox.write("card.html", page.replace("ELSEWHERE", &elsewhere));
    browser.mishaps = Some(Vec::new());
    in_page(
        browser,
        json!(null),
        "main.replaceChildren(Object.assign(toolCard({ name: 'probe', arguments: {} }).element, { open: true }))",
    );
    browser.run("await page.frameLocator('iframe').getByText('probe light: 0 worked').waitFor()");
    browser.run("await page.waitForFunction(() => document.querySelector('iframe').offsetHeight === 480)");
    browser.click("role=button[name='Switch the theme']");
    browser.run("await page.frameLocator('iframe').getByText('probe dark: 0 worked').waitFor()");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    browser.run(&format!(
        "const refused = page.waitForEvent('console', (message) => message.text().includes('frame-src'))
        await page.frames()[1].evaluate((address) => void (location = address), {})
        await refused",
        json!(elsewhere)
    ));
    // Chromium connects ahead of a navigation, even one that it then refuses. It must have sent nothing by its end.
    drop(console);
    for connection in listener.incoming().map_while(Result::ok) {
        assert_eq!(std::io::read_to_string(connection).unwrap(), "");
    }
}
