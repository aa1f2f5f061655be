//! What a build checks beyond the front end: function bodies where there is no clang, defines, and winners.

use crate::target::local;
use cl_embed_core::identity::Winners;
use cl_embed_core::source::Reach;
use cl_embed_front::analysis::Analysis;
use cl_embed_front::error::{Error, Result};
use cl_embed_front::host::session::Session;
use cl_embed_front::message::Diagnostic;
use std::collections::BTreeSet;

/// Has a driver check a program that clang has not.
pub(crate) fn bodies(session: &Session, program: &Analysis) -> Result<()> {
    match program.awaits_check.then(|| local::check(session, program)) {
        Some(Some(Err(log))) => return Err(program.sources.rejection(&log, &program.sources.names())),
        Some(None) => session.note_skipped("kernel bodies were not checked. Install clang (`apt install clang`), or an OpenCL driver that has what they use"),
        _ => {}
    }
    Ok(())
}

/// Every word of the programs' files and of their defines' values.
fn words(programs: &[Analysis]) -> Reach<'_> {
    let files = programs.iter().flat_map(|program| &program.recipe.tree.texts).map(|text| &**text);
    let values =
        programs.iter().flat_map(|program| program.spec.settings.defines.values()).map(|define| define.body.as_str());
    Reach::of_texts(files.chain(values).collect::<BTreeSet<_>>())
}

/// Warns of each define that no program mentions, and reads the winners' file, in which one is an error.
pub(crate) fn defines(session: &Session, programs: &[Analysis], winners_file: Option<&str>) -> Result<Winners> {
    let words = std::cell::LazyCell::new(|| words(programs));
    let defined: BTreeSet<_> = programs.iter().flat_map(|program| program.spec.settings.defines.keys()).collect();
    for name in defined.into_iter().filter(|name| !words.can_name(name)) {
        session.warn(&format!("{name} is defined, but the source of {} never mentions it", programs[0].spec.name));
    }
    let Some(file) = winners_file else { return Ok(Winners::default()) };
    let path = session.root.join(file);
    session.watch(&path);
    // The tuner that will write it must be built first.
    if !path.exists() {
        session.note_skipped(format!("{file} does not exist yet, so every device takes the default defines"));
        return Ok(Winners::default());
    }
    let at = |line: usize, problem: &str| Error::Kernel(vec![Diagnostic::plain(format!("{file}:{line}: {problem}"))]);
    let winners = Winners::parse(&cl_embed_front::read::read_text(&path).map_err(Error::io(&path))?)
        .map_err(|error| at(error.line, &error.problem))?;
    let names = winners.0.iter().flat_map(|winner| winner.defines.keys().map(|name| (winner.line, name)));
    Error::gather(names.filter(|(_, name)| !words.can_name(name)).map(|(line, name)| {
        Err::<(), _>(at(line, &format!("unknown parameter `{name}`: the source never mentions it")))
    }))?;
    Ok(winners)
}
