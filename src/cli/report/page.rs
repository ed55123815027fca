//! The HTML page around the body of a report.

use std::path::Path;

use maud::{DOCTYPE, Html, html};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const STYLE: &str = concat!(
    "body{font:15px/1.5 system-ui,sans-serif;color:#222;",
    "max-width:62rem;margin:2rem auto;padding:0 1rem}",
    "h2{margin-top:2rem}",
    "svg{max-width:100%;height:auto}",
    "table{border-collapse:collapse;display:block;overflow-x:auto}",
    "td,th{padding:.2rem .7rem;border-bottom:1px solid #ddd;text-align:right;white-space:nowrap}",
    ".text{text-align:left;white-space:normal;overflow-wrap:anywhere;min-width:8em}",
    ".name{text-align:left}",
    ".wide{font-size:13px}",
    ".spark{max-width:none;border-bottom:1px solid #bbb;stroke:#0072b2;stroke-width:1.5}",
    ".matrix td{padding:0;width:9px;border:1px solid #f4f4f4}",
    ".matrix th{padding:0 .3rem;border:0;font:8px/8px sans-serif}",
    "small{color:#555}",
    "figure{display:inline-block;vertical-align:top;margin:.4rem 0;max-width:min(100%,480px);text-align:center}",
    "figcaption{font-size:13px;color:#555;padding:0 .6rem;overflow-wrap:anywhere}",
    ".warning{padding:.5rem 1rem;background:#fdeee3;border-left:4px solid #d55e00}",
    // On a narrow screen, each row of these tables wraps, and its cells have their own labels.
    "@media(max-width:40rem){",
    ".cards tbody{display:block}",
    ".cards tr{display:flex;flex-wrap:wrap;gap:0 .8rem;padding:.4rem 0;border-bottom:1px solid #ddd}",
    ".cards tr:first-child{display:none}",
    ".cards td{border:0;padding:0}",
    ".cards .text{width:100%}",
    ".cards td[data-label]::before{content:attr(data-label) ' ';font-size:12px;color:#555}",
    "}",
);

/// Writes a complete page to `path`, atomically.
pub fn save_page(path: &Path, title: &str, body: Html) -> cascadence::Result<()> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (title) }
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body {
                h1 { (title) }
                (body)
            }
        }
    };
    cascadence::io::write_atomically(path, page.into_string().as_bytes())
}
