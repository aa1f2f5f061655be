//! `CL_EMBED_PROFILE`: a trace in Chrome's format, which Perfetto opens, and a table at exit.

use crate::{env, interop};
use cl_embed_core::sorted::{SortedMap, sort_by};
use cl_embed_core::workers::lock;
use opencl3::event::{CL_COMPLETE, Event};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

/// What a span of the trace is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    Launch,
    Copy,
    Compile,
    Load,
}

static TRACE: LazyLock<Option<Mutex<Trace>>> = LazyLock::new(|| {
    let path = env::variable("CL_EMBED_PROFILE")?;
    let file = File::create(&path)
        .inspect_err(|error| env::print(format_args!("no profile is written to {}: {error}", path.display())));
    let (file, start) = (BufWriter::new(file.ok()?), Instant::now());
    super::at_exit(finish);
    Some(Mutex::new(Trace {
        file,
        start,
        events: 0,
        tracks: SortedMap::new(),
        running: VecDeque::new(),
        times: SortedMap::new(),
    }))
});

struct Trace {
    file: BufWriter<File>,
    start: Instant,
    events: usize,
    /// The number of each thread's and each queue's row.
    tracks: SortedMap<String, usize>,
    running: VecDeque<(Event, Activity, String, Instant)>,
    /// The number of calls, their total time and the longest.
    times: SortedMap<(Activity, String), (u32, Duration, Duration)>,
}

#[inline]
pub(crate) fn is_on() -> bool {
    TRACE.is_some()
}

/// Runs some work of the host's, as a span.
pub(crate) fn span<T>(activity: Activity, name: &dyn std::fmt::Display, work: impl FnOnce() -> T) -> T {
    let start = is_on().then(Instant::now);
    let result = work();
    if let Some(start) = start {
        end_span(activity, name, start);
    }
    result
}

#[cold]
fn end_span(activity: Activity, name: &dyn std::fmt::Display, start: Instant) {
    let (time, thread) = (start.elapsed(), std::thread::current());
    let track = thread.name().map_or_else(|| format!("{:?}", thread.id()), String::from);
    if let Some(trace) = &*TRACE {
        lock(trace).add(track, activity, name.to_string(), start, time);
    }
}

/// Adds a command that was queued at about `queued`, once it has ended.
pub(crate) fn command(activity: Activity, name: &str, event: &Event, queued: Instant) {
    if let Some((trace, event)) =
        // SAFETY: the event is borrowed.
        TRACE.as_ref().and_then(|trace| Some((trace, unsafe { interop::event_from_raw(event.get()) }.ok()?)))
    {
        let mut trace = lock(trace);
        trace.running.push_back((event, activity, name.into(), queued));
        trace.collect(false);
    }
}

impl Trace {
    fn write(&mut self, event: std::fmt::Arguments<'_>) {
        let _ = write!(self.file, "{}\n{{\"pid\":1,{event}}}", if self.events == 0 { "[" } else { "," });
        self.events += 1;
    }

    fn add(&mut self, track: String, activity: Activity, name: String, start: Instant, time: Duration) {
        let count = self.tracks.len();
        let row = *self.tracks.get_or_insert(track.clone(), count + 1);
        if row > count {
            self.write(format_args!(
                r#""tid":{row},"ph":"M","name":"thread_name","args":{{"name":"{}"}}"#,
                escaped(&track)
            ));
        }
        let [from, length] = [start.saturating_duration_since(self.start), time].map(|time| time.as_secs_f64() * 1e6);
        let category = format!("{activity:?}").to_lowercase();
        self.write(format_args!(
            r#""tid":{row},"ph":"X","cat":"{category}","name":"{}","ts":{from:.3},"dur":{length:.3}"#,
            escaped(&name)
        ));
        let (calls, total, longest) = self.times.get_or_insert((activity, name), Default::default());
        (*calls, *total, *longest) = (calls.saturating_add(1), *total + time, time.max(*longest));
    }

    /// Adds the commands that have ended, in the order in which they were queued.
    fn collect(&mut self, is_last_chance: bool) {
        let has_ended = |(event, ..): &(Event, _, _, _)| {
            event.command_execution_status().is_ok_and(|status| status.0 <= CL_COMPLETE)
        };
        let ended = if is_last_chance {
            self.running.len()
        } else {
            self.running.iter().take_while(|command| has_ended(command)).count()
        };
        for (event, activity, name, queued) in self.running.drain(..ended).collect::<Vec<_>>() {
            let stamps =
                [event.profiling_command_queued(), event.profiling_command_start(), event.profiling_command_end()];
            // A queue that records no timings gives only the moment of the call.
            let [at_queueing, start, end] = stamps.map(|stamp| Duration::from_nanos(stamp.unwrap_or(0)));
            let wait = if at_queueing.is_zero() { Duration::ZERO } else { start.saturating_sub(at_queueing) };
            let track = format!("queue {:?}", event.command_queue().unwrap_or_default());
            self.add(track, activity, name, queued + wait, end.saturating_sub(start));
        }
    }
}

fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() || "\"\\".contains(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

extern "C" fn finish() {
    let Some(mut trace) = TRACE.as_ref().map(lock) else { return };
    trace.collect(true);
    let opening = if trace.events == 0 { "[" } else { "" };
    let _ = writeln!(trace.file, "{opening}\n]").and_then(|()| trace.file.flush());
    let mut rows: Vec<_> = trace.times.iter().collect();
    sort_by(&mut rows, |(first, first_times), (second, second_times)| {
        first.0.cmp(&second.0).then(second_times.1.cmp(&first_times.1))
    });
    let mut table =
        format!("profile\n{:<8} {:>8} {:>12} {:>12} {:>12}  name", "", "calls", "total ms", "mean ms", "longest ms");
    for ((activity, name), (calls, total, longest)) in rows {
        let [total, mean, longest] = [*total, *total / *calls, *longest].map(|time| time.as_secs_f64() * 1e3);
        table += &format!(
            "\n{:<8} {calls:>8} {total:>12.3} {mean:>12.3} {longest:>12.3}  {name}",
            format!("{activity:?}").to_lowercase()
        );
    }
    env::print(format_args!("{table}"));
}
