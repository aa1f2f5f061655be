//! Compiles every program, with every set of defines, for every target.

use crate::error::{Error, Result};
use crate::parallel;
use crate::program::Program;
use crate::session::Session;
use crate::store::Kept;
use crate::target::{Compiler, Job, Output, Target};
use cl_runtime::Options;
use cl_runtime::artifact::{Artifact, Provenance};
use cl_runtime::settings::Settings;
use std::time::Instant;

/// What to make binaries for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub targets: Vec<Target>,
    /// Load-time options to compile for, besides none.
    pub combinations: Vec<Options>,
    pub local_sizes: Vec<[usize; 3]>,
}

struct Unit<'a> {
    program: usize,
    compiler: &'a dyn Compiler,
    settings: Settings,
}

impl Plan {
    /// Gives each program's artifacts. What cannot be compiled is reported and left out.
    pub fn run(&self, session: &Session, programs: &[Program]) -> Result<Vec<Vec<Artifact>>> {
        let compilers = self.targets.iter().flat_map(|target| {
            let report =
                |reason: &String| session.fall_short(format!("the target {target} was skipped: {}", reason.trim()));
            target.compilers(session).inspect_err(report).unwrap_or_default()
        });
        let compilers: Vec<_> = compilers.collect();
        let mut units: Vec<Unit<'_>> = Vec::new();
        let mut planned = std::collections::HashSet::new();
        for (index, program) in programs.iter().enumerate() {
            for added in [&Options::new()].into_iter().chain(&self.combinations) {
                let open = program.spec.settings.with(added)?;
                for compiler in compilers.iter().map(Box::as_ref) {
                    let unknown =
                        |name| Error::Usage(format!("its {name} is not known. Give it a value with `precompile`"));
                    match open.for_device(|property| compiler.property(property).ok_or_else(|| unknown(property.name)))
                    {
                        // Twin devices need one binary.
                        Ok(settings)
                            if !planned.insert((index, compiler.stamp(), settings.key(program.provenance.source))) => {}
                        Ok(settings) => units.push(Unit { program: index, compiler, settings }),
                        Err(error) => report_skipped(session, program, compiler, &error.to_string()),
                    }
                }
            }
        }
        let mut artifacts = vec![Vec::new(); programs.len()];
        for (unit, made) in
            units.iter().zip(parallel::map(&units, |unit| self.compile(session, &programs[unit.program], unit)))
        {
            match made {
                Ok(made) => artifacts[unit.program].extend(made),
                Err(reason) => report_skipped(session, &programs[unit.program], unit.compiler, &reason),
            }
        }
        Ok(artifacts)
    }

    fn compile(&self, session: &Session, program: &Program, unit: &Unit<'_>) -> Result<Vec<Artifact>, String> {
        let job = Job {
            recipe: program.recipe.clone(),
            settings: unit.settings.clone(),
            local_sizes: self.local_sizes.clone(),
        };
        let (name, label) = (&program.spec.name, unit.compiler.label());
        let kept = Kept::new(
            session,
            &("binaries", name, &label, &job.settings),
            &(&program.provenance, &job, unit.compiler.stamp()),
        );
        if let Some(artifacts) = kept.get() {
            return Ok(artifacts);
        }
        session.progress(format_args!("compiling {name} for {label}"));
        let start = Instant::now();
        let outputs = unit.compiler.compile(session, &job)?;
        session.progress(format_args!("compiled {name} for {label} in {:.1} s", start.elapsed().as_secs_f32()));
        let provenance = Provenance { settings: job.settings, ..program.provenance.clone() };
        let artifacts: Vec<_> = outputs
            .into_iter()
            .map(|Output { kind, rule, binary }| Artifact::new(provenance.clone(), kind, rule, &binary))
            .collect();
        kept.set(&artifacts);
        Ok(artifacts)
    }
}

fn report_skipped(session: &Session, program: &Program, compiler: &dyn Compiler, reason: &str) {
    session.fall_short(format!("{} was not compiled for {}: {}", program.spec.name, compiler.label(), reason.trim()));
}
