//! The search.

use super::journal::Journal;
use super::order::{Schedule, Times, ranked};
use super::space::{Candidate, Constraint, SearchSpace};
use super::trial::Trial;
use super::winners_file::{self, failure};
use crate::compute::Compute;
use crate::embed::Embedded;
use crate::env;
use crate::error::{Error, Result};
use crate::launch::Size;
use crate::vendor::Hardware;
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Framed, Manifest};
use cl_embed_core::identity::{Winner, Winners};
use cl_embed_core::settings::{DefineValue, Options};
use opencl3::context::Context;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The fastest few are timed again in turns, as one lucky measurement must not win.
const FINALISTS: usize = 4;
const FINAL_ROUNDS: usize = 3;
/// How many times slower than the best a finalist can be.
const FINAL_LEEWAY: f64 = 1.15;

/// Finds the fastest defines and local size for a device, and writes them to the file that `Build::winners` names.
///
/// ```
/// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
/// # let gpu = cl_embed::Compute::best()?;
/// # let (a, b, mut c) = (gpu.upload(&[1f32; 128])?, gpu.upload(&[2f32; 128])?, gpu.zeros::<f32>(128)?);
/// # let file = std::env::temp_dir().join(format!("minna-{}.winners", std::process::id()));
/// let tuner = cl_embed::Tuner::new(&minna::EMBEDDED, &file).local_sizes([16, 32]);
/// let tuned = tuner.run(&gpu, minna::load_with, |program, trial| {
///     gpu.fill(&mut c, .., 0.0)?;
///     let local = trial.local();
///     trial.time(|| unsafe { program.vecadd(&a, &b, &mut c).global(128).local(local).enqueue_with_event(gpu.queue()) })?;
///     Ok(gpu.download(&c)? == [3.0; 128])
/// })?;
/// assert!(tuned.winner.starts_with("local="));
/// # std::fs::remove_file(file).unwrap();
/// # Ok::<(), cl_embed::Error>(())
/// ```
#[must_use]
pub struct Tuner<'a> {
    program: &'a Embedded,
    file: PathBuf,
    space: SearchSpace,
    constraints: Vec<Constraint<'a>>,
    budget: Option<Duration>,
}

/// What a search found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The winner's values, as in `TILE=16 local=8x8`.
    pub winner: String,
    /// Its time.
    pub time: Duration,
    /// How many candidates have been tried, in this run and those that it resumes.
    pub tried: usize,
    /// How many of those failed to build or to launch, or gave a wrong result.
    pub skipped: usize,
    /// How many are left, because the budget ran out.
    pub left: usize,
}

impl<'a> Tuner<'a> {
    /// For a program, and the path of its winners' file, which need not exist yet.
    pub fn new(program: &'a Embedded, winners: impl Into<PathBuf>) -> Self {
        Self { program, file: winners.into(), space: SearchSpace::default(), constraints: Vec::new(), budget: None }
    }

    /// Adds a define, and the values to try.
    pub fn parameter(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<DefineValue>>,
    ) -> Self {
        self.space.parameters.push((name.into(), values.into_iter().map(|value| value.into().to_string()).collect()));
        self
    }

    /// Adds local sizes to try, for a kernel whose defines do not fix one.
    pub fn local_sizes(mut self, sizes: impl IntoIterator<Item = impl Into<Size>>) -> Self {
        self.space.local_sizes.extend(sizes.into_iter().map(Into::into));
        self
    }

    /// Leaves out the candidates for which `holds` is false.
    pub fn constraint(mut self, holds: impl Fn(&Candidate<'_>) -> bool + 'a) -> Self {
        self.constraints.push(Box::new(holds));
        self
    }

    /// Starts no candidate after this long, once one has been right. The most promising go first, and the next run goes on from there.
    pub fn budget(mut self, time: Duration) -> Self {
        self.budget = Some(time);
        self
    }

    /// Searches, shows its progress on the standard error, and writes the device's line.
    ///
    /// `load` is a module's `load_with`. `try_it` calls [`Trial::time`] and says whether the result is right.
    /// It should clear the output first, or an earlier candidate's would pass for this one's. A candidate
    /// for which either fails is skipped. None is cached or captured.
    pub fn run<P>(
        &self,
        gpu: &Compute,
        load: impl Fn(&Context, &Options) -> Result<P>,
        mut try_it: impl FnMut(&P, &mut Trial<'_>) -> Result<bool>,
    ) -> Result<Tuned> {
        let (start, device, manifest) =
            (Instant::now(), &Hardware::of(gpu.device()).identity, self.checked_manifest()?);
        let allowed = self.space.allowed(&self.constraints)?;
        let search = Digest::of(&(manifest.provenance.key(), device, format!("{:?}", self.space), &allowed));
        let (mut journal, mut times) = Journal::open(&self.file, search).map_err(failure(&self.file))?;
        // The latest program, and those of the fastest so far.
        let mut programs: Vec<(usize, Result<Rc<P>>)> = Vec::new();
        let mut measure = |number: usize, best: Option<Duration>, times: &Times| {
            let candidate = self.space.candidate(number);
            let kept: Vec<_> =
                fastest(times).into_iter().map(|(_, number)| self.space.candidate(number)).chain([candidate]).collect();
            programs.retain(|(program, _)| kept.iter().any(|kept| kept.program_number() == *program));
            let position =
                programs.iter().position(|(program, _)| *program == candidate.program_number()).unwrap_or_else(|| {
                    programs.push((
                        candidate.program_number(),
                        load(gpu.context(), &candidate.line().options().without_cache().specialise_at_once())
                            .map(Rc::new),
                    ));
                    programs.len() - 1
                });
            let mut trial = Trial { candidate, best, time: None };
            match try_it(&*programs[position].1.clone()?, &mut trial)? {
                true => trial.time.ok_or_else(|| Error::Tuning("the closure did not call `Trial::time`".into())),
                false => Err(Error::Tuning("its result is wrong".into())),
            }
        };
        let mut order =
            Schedule::new(&self.space, allowed.iter().copied().filter(|number| !times.contains_key(number)).collect());
        let (mut first_failure, mut shown) = (None, Instant::now());
        while (self.budget.is_none_or(|budget| start.elapsed() < budget) || fastest(&times).is_empty())
            && let Some(number) = order.next(&times)
        {
            journal.note_start(number).map_err(failure(&self.file))?;
            let (best, candidate) = (fastest(&times).first().map(|(time, _)| *time), self.space.candidate(number));
            let outcome = measure(number, best, &times).map_err(|error| format!("{candidate}: {error}"));
            let time = outcome
                .inspect_err(|why| env::log(format_args!("skipped {why}")))
                .map_err(|why| _ = first_failure.get_or_insert(why))
                .ok();
            journal.note_end(number, time).map_err(failure(&self.file))?;
            times.insert(number, time);
            if let Some((time, number)) =
                fastest(&times).first().filter(|(time, _)| Some(*time) != best || shown.elapsed().as_secs() >= 5)
            {
                env::print(format_args!(
                    "tried {} of {}; best {time:.3?} with {}",
                    times.len(),
                    allowed.len(),
                    self.space.candidate(*number)
                ));
                shown = Instant::now();
            }
        }
        let mut finalists: Vec<_> = fastest(&times).into_iter().map(|(_, number)| (Vec::new(), number)).collect();
        for _ in 0..FINAL_ROUNDS {
            finalists.retain_mut(|(own, number)| measure(*number, None, &times).map(|time| own.push(time)).is_ok());
        }
        let best = finalists.into_iter().filter_map(|(own, number)| Some((own.into_iter().min()?, number))).min();
        let (tried, skipped) = (times.len(), times.values().filter(|time| time.is_none()).count());
        if tried == allowed.len() {
            journal.delete();
        }
        let (time, number) = best
            .ok_or_else(|| Error::Tuning(format!("no candidate was right. {}", first_failure.unwrap_or_default())))?;
        let mut winner = Winner { selector: Winner::selector_of(device), ..self.space.candidate(number).line() };
        // The candidates were loaded on top of the device's present line.
        for (name, value) in manifest.winners.of(device).into_iter().flat_map(|present| &present.defines) {
            winner.defines.get_or_insert(name.clone(), value.clone());
        }
        winners_file::write(&self.file, &winner)?;
        let (values, file) = (winner.values(), self.file.display());
        env::print(format_args!("tried {tried} of {}; wrote {values} to {file}, at {time:.3?}", allowed.len()));
        Ok(Tuned { winner: values, time, tried, skipped, left: allowed.len() - tried })
    }

    /// Fails now on whatever would spoil the search at its end.
    fn checked_manifest(&self) -> Result<Manifest> {
        let (parts, _) = (self.program.parts(), winners_file::read(&self.file)?);
        let texts = parts
            .source
            .map(|source| source.recipe().tree.texts)
            .ok_or_else(|| Error::Tuning(format!("the source of {} is omitted", parts.name)))?;
        let words = cl_embed_core::source::Reach::of_texts(texts.iter().map(|text| &**text));
        for (position, (name, values)) in self.space.parameters.iter().enumerate() {
            let is_writable = |value: &String| {
                Winners::parse(&format!("*: {name}={value}"))
                    .is_ok_and(|read| read.0[0].defines.get(name) == Some(value))
            };
            let problem = match values.iter().find(|value| !is_writable(value)) {
                Some(value) => format!("cannot be {value:?} in a winners' file, whose values hold no space or colon"),
                None if values.is_empty() => "has no values".into(),
                None if self.space.parameters[..position].iter().any(|(earlier, _)| earlier == name) => {
                    "is given twice".into()
                }
                None if !words.can_name(name) => format!("is unknown: the source of {} never mentions it", parts.name),
                None => continue,
            };
            return Err(Error::Tuning(format!("the parameter {name} {problem}")));
        }
        Ok(Manifest::unframe(parts.manifest).map_err(|error| Error::Tuning(error.to_string()))?.0)
    }
}

fn fastest(times: &Times) -> Vec<(Duration, usize)> {
    let ranked = ranked(times);
    ranked.iter().copied().take(FINALISTS).take_while(|(time, _)| *time <= ranked[0].0.mul_f64(FINAL_LEEWAY)).collect()
}
