//! A program that has been through the front end.

use crate::codegen::{self, Bindings};
use crate::error::Result;
use crate::read::{Sources, Spec};
use crate::session::{Caller, Session};
use crate::store::Kept;
use crate::target::local;
use crate::{clang, front_end, process};
use cl_runtime::artifact::{InterfaceDigest, Provenance};
use cl_runtime::recipe::{Guards, Recipe};

pub(crate) struct Program {
    pub spec: Spec,
    pub sources: Sources,
    pub provenance: Provenance,
    pub recipe: Recipe,
    pub bindings: Bindings,
}

struct Findings {
    interface: InterfaceDigest,
    guards: Guards,
    reentries: u32,
    bindings: Bindings,
    is_checked: bool,
}

cl_runtime::wire_struct!(Findings { interface, guards, reentries, bindings, is_checked });

impl Program {
    /// Reads a program, parses its interface and, if `wants_check`, checks its function bodies.
    pub fn prepare(session: &Session, spec: Spec, wants_check: bool) -> Result<Self> {
        // Its author has checked it, and a newer compiler here must not break the build.
        let wants_check = wants_check && !session.is_someone_elses_package();
        let clang = if wants_check { clang::checker(session)? } else { None };
        let mut sources = Sources::read(session, &spec)?;
        let tools = (clang.as_deref().map(process::stamp), std::env::current_exe().ok().as_deref().map(process::stamp));
        let kept = Kept::new(session, &("front end", &spec.name), &(&spec, sources.digest, sources.names(), tools));
        let findings = match kept.get().filter(|findings: &Findings| findings.is_checked || clang.is_none()) {
            Some(findings) => findings,
            None => {
                let front_end::Analysis { interface, guards, is_checked } =
                    front_end::analyse(session, &mut sources, &spec.settings, clang.as_deref())?;
                let (reentries, bindings) = (sources.tree.links.reentries, codegen::bindings(&interface, &sources));
                let findings = Findings { interface: interface.digest(), guards, reentries, bindings, is_checked };
                kept.set(&findings);
                findings
            }
        };
        sources.tree.links.reentries = findings.reentries;
        let recipe = Recipe { tree: sources.tree.clone(), guards: findings.guards };
        let program = Self {
            provenance: provenance(&spec, &sources, findings.interface),
            spec,
            sources,
            recipe,
            bindings: findings.bindings,
        };
        if wants_check && !findings.is_checked {
            check_without_clang(session, &program.sources, &program.spec, &program.recipe)?;
        }
        Ok(program)
    }
}

pub(crate) fn provenance(spec: &Spec, sources: &Sources, interface: InterfaceDigest) -> Provenance {
    let (source, settings) = (sources.digest, spec.settings.clone());
    Provenance { program: spec.name.clone(), source, base: settings.key(source), settings, interface }
}

/// Has an installed driver check the function bodies, or says that nothing did.
pub(crate) fn check_without_clang(session: &Session, sources: &Sources, spec: &Spec, recipe: &Recipe) -> Result<()> {
    let verdict = if session.caller == Caller::Macro { None } else { local::check(session, spec, recipe) };
    let alternative = if session.caller == Caller::Macro {
        "register them in a build.rs, where an OpenCL driver can"
    } else {
        "an OpenCL driver, to"
    };
    match verdict {
        Some(verdict) => verdict.map_err(|log| front_end::rejection(sources, &log, &sources.names())),
        None => {
            session.fall_short(format!(
                "kernel bodies were not checked. Install clang (`apt install clang`), or {alternative} check them"
            ));
            Ok(())
        }
    }
}
