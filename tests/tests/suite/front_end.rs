//! Includes, declarations and files as people save them, with no clang and no driver to help.

use cl_embed_tests::{Run, Sandbox, asset, root};
use std::process::Command;

/// Checks `k.cl` among these files, by the front end alone.
fn check(sandbox: &Sandbox, files: &[(&str, &[u8])]) -> Command {
    files.iter().for_each(|(name, contents)| drop(sandbox.write(name, contents)));
    sandbox.cli("check k.cl --unchecked")
}

#[track_caller]
fn assert_rejected(source: impl AsRef<[u8]>, expected: &str) {
    check(&Sandbox::new(&[]), &[("k.cl", source.as_ref())]).fails().says(expected);
}

/// Clang must accept the guards too, which shows that it sees the same types.
#[track_caller]
fn assert_parsed(options: &str, source: &str, expected: &str) {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", source);
    assert_eq!(
        sandbox.cli(&format!("check k.cl {options}")).env("CL_EMBED_STRICT", "1").succeeds().out.trim(),
        expected
    );
}

#[test]
fn each_rule_fails_at_its_line() {
    let arguments = [
        ("int *x", "must point to `global`, `constant` or `local` memory"),
        ("private int *x", "must point to"),
        ("int x[4]", "must point to"),
        ("global int *global *x", "is a pointer to a pointer"),
        ("global int x", "is not a pointer"),
    ];
    for (argument, message) in arguments {
        let column = argument.rfind('x').unwrap() + 1;
        assert_rejected(
            format!("\nkernel void k(int fine,\n{argument}) {{}}"),
            &format!("k.cl:3:{column}: argument `x` of kernel `k` {message}"),
        );
    }
    for ty in ["bool", "half", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "event_t"] {
        assert_rejected(format!("typedef {ty} t;\nkernel void k(t x) {{}}"), "k.cl:2:17: argument `x`");
        assert_rejected(
            format!("struct a {{ {ty} m[2]; }}; struct b {{ struct a a; }};\nkernel void k(struct b x) {{}}"),
            "k.cl:2:24: argument `x`",
        );
    }
    assert_rejected("\nkernel int k(void) { return 1; }", "k.cl:2:12: kernel `k` must return void");
    for name in ["step", "convert_int4_sat_rte", "vload4", "atomic_add", "get_local_id"] {
        assert_rejected(format!("kernel void {name}(void) {{}}"), "has the name of a built-in function");
    }
    assert_rejected("kernel void k(void) {\n if (1) {\n}", "k.cl:1:21: this `{` is never closed");
    assert_rejected("kernel void k(global struct new *x) {}", "declare it before the kernel");
    assert_rejected("kernel void k(int a int b) {}", "expected `,`");
}

#[test]
fn unusual_declarations_are_understood() {
    assert_parsed(
        "--std 1.1",
        "void kernel convert_rgb(unsigned a, long unsigned int b, signed char c, int const d) {}",
        "convert_rgb(uint a, ulong b, signed char c, const int d)",
    );
    assert_parsed(
        "--std 1.2",
        "typedef float v __attribute__((ext_vector_type(4))); typedef float row[3]; typedef global const int *ints;
         kernel void k(v a, global row *b, global volatile int c[], ints restrict d, local float (*e)[2][3]);
         kernel void k(v a, global row *b, global volatile int c[], ints restrict d, local float (*e)[2][3]) {}",
        "k(float4 a, __global float (*)[3] b, __global volatile int *c, __global const int *d, __local float (*)[2][3] e)",
    );
    assert_parsed(
        "--std 1.2",
        "enum { N = sizeof(int) * 2 + ('b' - 'a'), M = ~0u >> 30, BIG = N > M ? (uchar)258 : 0 }; constant int L = 010;
         struct late; struct never; kernel void early(global struct late *p, global struct never *q) {}
         struct late { union { int i; float f[N]; }; struct { char c[M << BIG]; } inner[L]; enum { A } e; bool b; size_t s; global struct late *next; int rest[]; };
         #define i not_a_member
         #define early(x) not_a_kernel",
        "early(__global struct late *p, __global struct never *q)",
    );
    assert_parsed(
        "--std 1.2",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(half a, half4 b) {}",
        "k(half a, half4 b)",
    );
    assert_parsed(
        "--std 2.0",
        "global int count = 1; kernel void k(global int *global *a, read_only pipe int b, global atomic_int *c, read_write image2d_t d, queue_t e) {}",
        "k(__global int *__global *a, __read_only pipe int b, __global atomic_int *c, __read_write image2d_t d, queue_t e)",
    );
    assert_parsed(
        "--std 3.0 --option -cl-fast-relaxed-math",
        "#if __FAST_RELAXED_MATH__ && __OPENCL_C_VERSION__ == 300\nkernel void k() {}\n#endif",
        "k()",
    );
}

#[test]
fn sizes_can_come_from_objects_and_standard_macros() {
    assert_parsed(
        "--std 1.2",
        "#if true && !false && FLT_MAX_EXP == 128 && defined M_SQRT2_F
         constant float W[] = { 1, 2, (3), }; enum { ODD = (int)2.5f, M = 8 }; typedef struct { short a[5]; } A;
         typedef struct {
             float w[sizeof(W) / sizeof W[0]]; char a[sizeof(((A *)0)->a) - sizeof(*W)]; int m[M + CLK_FILTER_LINEAR];
             _Static_assert(M == 8, \"\"); __typeof__(short) one;
         } S;
         kernel void k(S s);
         void k(S s) {}
         #endif",
        "k(S s)",
    );
}

#[test]
fn rarer_layouts_are_those_of_clang() {
    for declarations in [
        "typedef struct { char tag[sizeof(\"RIFF\")]; } S;",
        "typedef struct { int a; struct { char c; float b; } in; } H; typedef struct { char pad[64 - __builtin_offsetof(H, in.b)]; } S;",
        "typedef struct { __signed__ char c; _Alignas(float4) float a[3]; } S;",
        "typedef enum : uchar { A, B = 1.0f > 0.5f } E; typedef struct { E e; char c[B]; } S;",
        "struct __attribute__((packed)) s; typedef struct s { char a; int b; } S;",
        "#define P 1\n#pragma pack(push, P)\ntypedef struct { char a; int b; } S;\n#pragma pack(pop)",
        "#pragma pack(push, outer, 2)\n#pragma pack(push, 1)\n#pragma pack(pop, outer)\ntypedef struct { char a; long b; } S;",
        "#pragma pack(0x2)\n#pragma pack(3)\n#pragma pack(pop)\ntypedef struct { char a; long b; } S;",
        "#pragma pack(1)\n#pragma pack(0)\ntypedef struct { char a; long b; } S;",
        "constant char NAMES[][4] = { \"ab\", \"c\" }; constant int2 V[] = { (int2)(1, 2) }; typedef struct { char c[sizeof NAMES + sizeof V]; } S;",
        "#if __is_identifier(x)\ntypedef int S;\n#endif",
    ] {
        let shown = if declarations.starts_with("struct") {
            "struct s"
        } else if declarations.contains("int S") {
            "int"
        } else {
            "S"
        };
        assert_parsed("--std 1.2", &format!("{declarations}\nkernel void k(S s) {{}}"), &format!("k({shown} s)"));
    }
}

/// Each byte of the value sizes an array, which the guards have clang confirm.
#[test]
fn constant_arithmetic_is_that_of_clang_or_is_refused() {
    let source = |expression: &str| {
        let members: String =
            (0..8).map(|byte| format!("char b{byte}[1 + ((ulong)({expression}) >> {} & 255)];", 8 * byte)).collect();
        format!(
            "typedef enum {{ ZERO }} plain_t; enum {{ NEGATIVE = -1, BIG = 0x80000000 }}; enum {{ LOW = 0x80000000, HIGH = 0x100000000 }};
            enum : uint {{ ONE = 1 }}; typedef struct {{ {members} }} S;\nkernel void k(S s) {{}}"
        )
    };
    let agreed = [
        "(plain_t)-1 > 0",
        "(long)(plain_t)~0",
        "-BIG",
        "LOW * 2",
        "ONE - 2",
        "~0ULL",
        "0xF00000000ULL >> 4",
        "0x9E3779B97F4A7C15ULL * 3 << 1",
        "(ulong)~0ULL / 10",
    ];
    agreed.iter().for_each(|expression| assert_parsed("--std 1.2", &source(expression), "k(S s)"));
    for expression in ["~0ULL >> 11", "-1ULL % 10", "0x9E3779B97F4A7C15ULL * 3 >> 32", "1ULL << 64", "-1 / 2ULL"] {
        assert_rejected(source(expression), "the width of `long long`");
    }
}

#[test]
fn a_table_without_inner_braces_is_not_given_a_wrong_size() {
    for table in ["int T[][2] = { 1, 2, 3, 4 }", "struct { int x, y; } T[] = { 1, 2, 3, 4 }", "char T[] = { \"abc\" }"]
    {
        let source = format!("constant {table};\ntypedef struct {{ char c[sizeof T]; }} S;\nkernel void k(S s) {{}}");
        assert_rejected(source, "cannot work out the type of this expression");
    }
}

#[test]
fn macros_that_nothing_uses_may_grow_without_end() {
    let ladder = |step: fn(usize) -> String, length| {
        (1..length).map(|n| format!("#define S{n} {}\n", step(n - 1))).collect::<String>()
    };
    let ladders = [
        ladder(|n| format!("MAX(S{n}, 1)"), 40),
        ladder(|n| format!("S{n} + S{n}"), 40),
        ladder(|n| format!("(S{n} + 4)"), 3000),
    ];
    for ladder in ladders {
        let source = format!(
            "#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define S0 4\n{ladder}kernel void k(global int *o) {{ *o = S2; }}"
        );
        assert_parsed("--std 1.2", &source, "k(__global int *o)");
    }
}

#[test]
fn a_broken_portable_branch_gets_a_warning() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void k(void) {\n#ifndef cl_intel_subgroups\nundeclared;\n#endif\n}");
    sandbox.cli("check k.cl").succeeds().says("k.cl:3:1: devices with no vendor's extensions will reject this");
}

#[test]
fn vendor_code_has_a_way_through() {
    assert_parsed(
        "--std 1.2",
        "kernel void k(global uint *x) { *x = amd_bitalign(x[1], x[2], 3u); }",
        "k(__global uint *x)",
    );
    let source = "channel int pipeline __attribute__((depth(4)));\nkernel void k(global int *x) { *x = read_channel_intel(pipeline); }";
    let sandbox = Sandbox::new(&[]);
    check(&sandbox, &[("k.cl", source.as_bytes())]).succeeds().says("k(__global int *x)");
    sandbox.cli("check k.cl").fails();
}

#[test]
fn a_vendors_own_types_and_macros_are_accepted_and_hide_no_mistake() {
    let (sandbox, enabled) = (Sandbox::new(&[]), "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable\n");
    let uses = "float32 wide = (float32)(*x); *x = wide.sv;".to_owned() + &"\nqcom_wait(QCOM_CLK_LOADS);".repeat(10);
    let check = |head: &str, body: &str| {
        sandbox.write("k.cl", format!("{head}kernel void k(global float *x) {{ {body} }}"));
        sandbox.cli("check k.cl")
    };
    check(enabled, &uses).succeeds().says("k(__global float *x)");
    check(enabled, &(uses.clone() + "*x = misspelt;")).fails();
    check("", &uses).fails().says("'float32'");
}

#[test]
fn includes_of_every_kind_resolve() {
    let files: [(&str, &[u8]); 10] = [
        ("k.cl", b"#include \"sub\\a.h\"\n#include <angle.h>\n#include \"once.h\"\n#include \"sub/../once.h\"\n#define STR(x) #x\n#define M2S(x) STR(x)\n#include M2S(PATH/computed.h)\n#define CAT(a, b) a##b\n#define NAME_2 \"self.h\"\n#include CAT(NAME_, 2)\n#if __has_include(\"once.h\") && !__has_include(<no.h>)\nkernel void k(A a, B b, C c, D d, E e) {}\n#else\n#include \"no.h\"\n#endif"),
        ("sub/a.h", b"#ifndef A_H\n#define A_H\n#include \"../b.h\"\ntypedef char A;\n#endif"),
        ("b.h", b"#if !defined(B_H)\n#define B_H\n#include \"sub/a.h\"\ntypedef short B;\n#endif"),
        ("system dir/angle.h", b"typedef int C;"),
        ("angle.h", b"#error the include folder comes first"),
        ("once.h", b"#pragma once\nkernel void once(void) {}"),
        ("sub/computed.h", b"#define NEXT \"deeper.h\"\n#include NEXT"),
        ("sub/deeper.h", b"typedef long D;"),
        ("self.h", b"#if !defined ONE\n#define ONE\n#include \"self.h\"\n#elif !defined TWO\n#define TWO\n#include \"self.h\"\n#elif !defined THREE\n#define THREE\n#include \"self.h\"\n#else\ntypedef float E;\n#endif"),
        ("unused.h", b"\0"),
    ];
    let sandbox = Sandbox::new(&[]);
    let ran = check(&sandbox, &files).args(["-DPATH=sub", "-I", "system dir"]).succeeds();
    assert_eq!(ran.out, "once()\nk(char a, short b, int c, long d, float e)\n");
    check(&sandbox, &[])
        .args(["-DPATH=elsewhere", "-I", "system dir"])
        .fails()
        .says("k.cl:7:1: cannot find the header elsewhere/computed.h");
}

#[test]
fn saved_forms_give_the_clean_files_text() {
    let clean = "// A comment.\n#include \"é ü/k.h\"\n#define TWO \\\n    2\nkernel void k(global int *out) { *out = ONE + TWO; }\n";
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    let comment = |bytes: &[u8], text: &str| [b"// ", bytes, &text.as_bytes()[text.find('\n').unwrap()..]].concat();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Save<'_>; 10] = [
        &|text| text.into(),
        &|text| format!("\u{FEFF}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| text.replace('\n', " \t\n").trim_end().into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        &|text| comment(b"caf\xE9", text),
        // In GBK this character's second byte is a backslash.
        &|text| comment(b"\xCF\xF2\x81\x5C", text),
        &|text| text.replace("int *", "int\u{A0}*").into(),
    ];
    let sandbox = Sandbox::new(&[]);
    let texts = forms.map(|form| {
        sandbox.write("k.cl", form(clean));
        sandbox.write("é ü/k.h", form("// Another.\n#define ONE 1\n"));
        sandbox.cli("expand k.cl").succeeds().out
    });
    assert!(texts[0].contains("#define ONE 1"));
    texts.iter().for_each(|text| assert_eq!(*text, texts[0]));
    for sample in ["bom_header.cl", "gbk_comment.cl"] {
        sandbox.cli("check").arg(root().join("tests/kernels/saved").join(sample)).succeeds().says("seven(");
    }
    assert_rejected(&utf16(clean, u16::to_le_bytes)[2..], "UTF-16 without a BOM");
    assert_rejected(b"\nconstant char s[] = \"caf\xE9\";", "k.cl:2:1: text outside a comment is not valid UTF-8");
    assert_rejected("\n/* open", "k.cl:2:1: this comment is never closed");
    assert_rejected("#ifdef A\n", "k.cl:1:1: this #ifdef has no matching");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_rejected(vec![b' '; 17 << 20], "limit of 16 MiB");
    assert_rejected("#include \"k.cl\"", "keeps including itself");
    assert_rejected(format!("kernel void k(global int {}x) {{}}", "*".repeat(100_000)), "limit of 64");
    assert_rejected(
        format!("kernel void k(global int (*x)[{}1{}]) {{}}", "(".repeat(100_000), ")".repeat(100_000)),
        "limit of 64",
    );
    assert_rejected("struct s { char c[1 << 30][8]; }; kernel void k(struct s x) {}", "limit of 2 GiB");
    for (copies, levels, limit) in [(1, 300, "deeper than the limit of 200"), (2, 40, "grow past the limit")] {
        let sandbox = Sandbox::new(&[]);
        (0..levels)
            .for_each(|n| drop(sandbox.write(format!("{n}.h"), format!("#include \"{}.h\"\n", n + 1).repeat(copies))));
        check(&sandbox, &[("k.cl", b"#include \"0.h\"")]).fails().says(limit);
    }
}

#[test]
fn an_msvc_style_preprocessor_sees_the_same_interface() {
    let sandbox = Sandbox::new(&[]);
    let clang_cl = asset("bin/clang-cl");
    let expand = |file: &str, compiler: &str| {
        let mut command = sandbox.cli("expand");
        command.arg(root().join("tests/kernels").join(file)).env("CC", compiler).succeeds().out
    };
    for file in ["arguments.cl", "features.cl", "device_branches.cl"] {
        assert_eq!(expand(file, clang_cl.to_str().unwrap()), expand(file, "cc"));
    }
    let source = b"#if defined _MSC_VER || defined _WIN32 || defined __x86_64__\nkernel void host(void) {}\n#endif\n#define S(x) #x\n#include S(no.h)";
    check(&sandbox, &[("k.cl", source)]).env("CC", &clang_cl).fails().says("k.cl:5:2: cannot find the header no.h");
    assert_eq!(check(&sandbox, &[("no.h", b"")]).env("CC", &clang_cl).succeeds().out, "");
}
