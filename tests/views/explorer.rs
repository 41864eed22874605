//! The stage explorer: its data, and the page itself in a headless browser.

use serde_json::Value;

use crate::folder::Folder;
use crate::program_from;

fn data_of(folder: &Folder, call: &str) -> Value {
    let page = folder.output_of(&format!("hatch --emit=html {call}"));
    let (_, data) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[test]
fn the_page_has_the_ir_that_each_pass_leaves() {
    let folder = Folder::new();
    let data = data_of(&folder, "length.bird");
    let (_, _, dumps) = folder.sh("hatch --emit=ir --dump-after=all length.bird");
    let dumps: Vec<&str> = dumps.split("; after ").skip(1).collect();
    assert_eq!(dumps.len(), items(&data["passes"]).len());
    for (pass, dump) in (0..).zip(dumps) {
        let versions = items(&data["functions"]).iter().filter_map(|function| {
            items(&function["versions"]).iter().rfind(|it| it["pass"].as_u64() <= Some(pass))
        });
        let lines = versions.flat_map(|version| items(&version["lines"]));
        let shown = lines.map(|line| data["lines"][line.as_u64().unwrap() as usize][0].as_str().unwrap());
        let dumped =
            dump.lines().skip_while(|line| !line.starts_with("function")).filter(|line| !line.is_empty());
        assert_eq!(Vec::from_iter(shown), Vec::from_iter(dumped), "pass {pass}");
    }
}

#[test]
fn every_spill_has_a_reason() {
    let names: Vec<String> = (0..16).map(|number| format!("v{number}")).collect();
    let lets: String = names.iter().zip(2..).map(|(name, k)| format!("let {name} = n * {k} in ")).collect();
    let folder = Folder::new()
        .with("crowded.bird", format!("let n = input() in {lets} ({})", names.join(" * ")))
        .with("queens.java", include_str!("../../examples/queens.java"));
    for (call, expected) in
        [("-O0 crowded.bird", "all 13 registers"), ("queens.java", "no register survives")]
    {
        let data = data_of(&folder, call);
        let values = items(&data["functions"]).iter().filter_map(|it| it["allocation"]["values"].as_array());
        let slots: Vec<&Value> = values.flatten().filter(|value| value["colour"].is_null()).collect();
        assert!(slots.iter().all(|slot| !items(&slot["reasons"]).is_empty()), "{call}");
        assert!(slots.iter().any(|slot| slot["reasons"].to_string().contains(expected)), "{call}");
    }
}

/// Opens the page of `call` in Chromium, and has `user.js` play the scenario of that name.
fn play(folder: Folder, call: &str, scenario: &str) {
    let page = folder.output_of(&format!("hatch --emit=html {call}"));
    let user = format!("<script>{}\nplay({scenario});</script>", include_str!("user.js"));
    // Chromium refuses to start its sandbox as root.
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let (_, shown, errors) = folder.with("page.html", page + &user).sh(&format!(
        "timeout 100 chromium --headless {sandbox} --disable-gpu --disable-quic --no-first-run --disable-sync \
         --disable-background-networking --disable-component-update --user-data-dir=profile \
         --window-size=1400,800 --dump-dom \"file://$PWD/page.html\""
    ));
    let verdict = shown.split_once("data-verdict=\"").and_then(|(_, rest)| rest.split('"').next());
    assert_eq!(verdict, Some("passed"), "{errors}");
}

#[test]
#[ignore = "needs chromium"]
fn a_user_can_go_through_every_view_by_keyboard() {
    play(program_from("docs/tour.md", "size.bird"), "-O1 size.bird", "tour");
}

#[test]
#[ignore = "needs chromium"]
fn source_text_stays_text_in_the_page() {
    let program = "(* </script><!-- <img src=x> /* data */ /* scripts */ &amp; *) input()";
    play(Folder::new().with("<b>.bird", program), "'<b>.bird'", "markup");
}

#[test]
#[ignore = "needs chromium"]
fn a_long_program_makes_no_more_elements_than_are_in_sight() {
    let lets: String = (1..2000).map(|line| format!("let x{line} = print(x{} * 3) in\n", line - 1)).collect();
    play(Folder::new().with("long.bird", format!("let x0 = input() in\n{lets}x1999")), "long.bird", "long");
}
