//! Generation of the C header and, from it, of the Julia table of option fields.
//! `UPDATE_HEADER=1 cargo test header` writes both.

use std::fmt::Write;
use std::path::{Path, PathBuf};

fn resolve_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

fn read_file(relative_path: &str) -> String {
    std::fs::read_to_string(resolve_path(relative_path)).unwrap()
}

/// Asserts that a generated file has the `expected` content. Writes it first if `UPDATE_HEADER` is set.
fn assert_up_to_date(relative_path: &str, expected: &str) {
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(resolve_path(relative_path), expected).unwrap();
    }
    assert!(
        read_file(relative_path) == expected,
        "{relative_path} is stale: run UPDATE_HEADER=1 cargo test header"
    );
}

/// Expands the invocations of `export_persistence!` in `store.rs`, which cbindgen cannot do.
fn expand_persistence_macro() -> String {
    let source = read_file("src/capi/store.rs");
    let (_, body) = source.split_once("const _: () = {\n").unwrap();
    let (body, invocations) = body.split_once("\n        };\n").unwrap();
    let template = body
        .replace("$(, $field)*", "")
        .replace("concat!(stringify!($handle), \"", "\"$handle")
        .replace("\"))]", "\")]");
    let instantiate = |invocation: &str| {
        let (arguments, _) = invocation.split_once([',', ')']).unwrap();
        let (name, handle) = arguments.split_once(": ").unwrap();
        template.replace("$name", name).replace("$handle", handle) + "\n"
    };
    let invocations = invocations.split("export_persistence!(").skip(1);
    invocations.map(instantiate).collect()
}

fn generate_header() -> String {
    // cbindgen reads its input only from files.
    let expansion_path =
        std::env::temp_dir().join(format!("cascadence_persistence_{}.rs", std::process::id()));
    std::fs::write(&expansion_path, expand_persistence_macro()).unwrap();
    let config = cbindgen::Config::from_file(resolve_path("src/capi/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(resolve_path("src/capi/mod.rs"))
        .with_src(&expansion_path)
        .generate();
    std::fs::remove_file(expansion_path).unwrap();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}

/// Formats the constants that the doc comment of `c_type` lists as a tuple of Julia symbols, in
/// order of value.
fn format_julia_choices(header: &str, c_type: &str) -> String {
    let typedef = format!("typedef int64_t {c_type};");
    let (before, _) = header
        .split_once(&typedef)
        .unwrap_or_else(|| panic!("no Julia type for {c_type}"));
    let (_, comment) = before.rsplit_once("/**").unwrap();
    let mut symbols = Vec::new();
    for (value, constant) in comment.split('`').skip(1).step_by(2).enumerate() {
        assert!(
            header.contains(&format!("#define {constant} {value}\n")),
            "{constant} is not {value}"
        );
        let name = constant.strip_prefix("CASCADENCE_").unwrap();
        symbols.push(format!(":{}", name.to_lowercase()));
    }
    format!("({})", symbols.join(", "))
}

/// Maps the C type of an option field to Julia. Only eight-byte types are accepted, because the
/// Julia package assumes that width for every field.
fn to_julia_type(header: &str, c_type: &str) -> String {
    match c_type {
        "double" => "Float64".into(),
        "size_t" | "uint64_t" => "UInt".into(),
        "cascadence_bool" => "Bool".into(),
        "const double *" => "Vector{Float64}".into(),
        "const uint32_t *" => "Vector{UInt32}".into(),
        "const char *" => "String".into(),
        "const char *const *" => "Vector{String}".into(),
        "const struct cascadence_kernel *" => ":kernel".into(),
        choice => format_julia_choices(header, choice),
    }
}

fn generate_julia_option_fields(header: &str) -> String {
    let mut table = String::from(
        "# Each options struct's fields after struct_size, in order.\n\
         # Generated from cascadence.h by `UPDATE_HEADER=1 cargo test header`. Do not edit.\n\n\
         const OPTIONS = (\n",
    );
    for definition in header.split("typedef struct cascadence_").skip(1) {
        let (first_line, rest) = definition.split_once('\n').unwrap();
        let Some(kind) = first_line.strip_suffix("_options {") else {
            continue;
        };
        let lines = rest
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with('}'));
        let mut fields = lines.filter(|line| !line.starts_with(['/', '*']));
        assert_eq!(fields.next(), Some("size_t struct_size;"));
        writeln!(table, "    {kind}=(").unwrap();
        for field in fields {
            let (c_type, name) = field.split_at(field.rfind([' ', '*']).unwrap() + 1);
            let name = name.trim_end_matches(';');
            writeln!(
                table,
                "        {name}={},",
                to_julia_type(header, c_type.trim())
            )
            .unwrap();
        }
        table += "    ),\n";
    }
    table + ")\n"
}

#[test]
fn header_and_julia_option_fields_match_source() {
    let header = generate_header();
    assert_up_to_date("include/cascadence.h", &header);
    assert_up_to_date(
        "bindings/julia/src/option_fields.jl",
        &generate_julia_option_fields(&header),
    );
}
