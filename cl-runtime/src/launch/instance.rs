//! A `cl_kernel`, and the calls that set its arguments and queue it.

use super::argument::{Described, Raw};
use super::binder::Sink;
use super::members::Members;
use super::range::Limits;
use crate::driver::{self, Range, Submission};
use crate::error::{Error, LaunchError, Result};
use crate::interop;
use crate::load::{Piece, Supply};
use crate::vendor::{Guide, Need};
use crate::watch::LedgerCache;
use crate::watch::profile::{self, Activity};
use opencl3::error_codes as cl;
use opencl3::event::Event;
use opencl3::kernel::Kernel as RawKernel;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

/// The codes that blame the launch, where any other may mean that the driver refuses the binary.
const CALLERS_FAULTS: [i32; 16] = [
    cl::CL_INVALID_COMMAND_QUEUE,
    cl::CL_INVALID_CONTEXT,
    cl::CL_INVALID_WORK_DIMENSION,
    cl::CL_INVALID_WORK_GROUP_SIZE,
    cl::CL_INVALID_WORK_ITEM_SIZE,
    cl::CL_INVALID_GLOBAL_WORK_SIZE,
    cl::CL_INVALID_GLOBAL_OFFSET,
    cl::CL_INVALID_EVENT_WAIT_LIST,
    cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    cl::CL_INVALID_MEM_OBJECT,
    cl::CL_MEM_OBJECT_ALLOCATION_FAILURE,
    cl::CL_MISALIGNED_SUB_BUFFER_OFFSET,
    cl::CL_INVALID_IMAGE_SIZE,
    cl::CL_IMAGE_FORMAT_NOT_SUPPORTED,
    cl::CL_INVALID_SAMPLER,
    cl::CL_INVALID_DEVICE_QUEUE,
];

pub(super) struct Instance {
    kernel: RawKernel,
    pub limits: Limits,
    piece: Arc<Piece>,
    guide: Option<Box<dyn Guide>>,
    name: String,
    /// Such as ``kernel `blur` ``.
    label: Arc<str>,
    /// How many parameters its interface has.
    declared: Option<usize>,
    /// Whether it keeps its code, however long it runs.
    pub is_pinned: bool,
    /// That of the last launch that was queued.
    last_range: Option<Range>,
    ledger: LedgerCache,
    members: Members,
    pads_empty_values: bool,
}

#[cold]
pub(super) fn failure(kernel: &str, problem: LaunchError) -> Error {
    Error::Launch { kernel: kernel.into(), problem }
}

impl Instance {
    /// Readies the kernel, by the next way for as long as the driver refuses a binary.
    pub fn new(supply: &Supply, name: &str, declared: Option<usize>) -> Result<Self> {
        loop {
            let piece = supply.piece(Need { kernel: Some(name), is_final: supply.wants_final_code })?;
            if !piece.kernels.contains(name) {
                return Err(Error::KernelAbsent { kernel: name.into(), device: supply.hardware().name().into() });
            }
            match Self::in_piece(&piece, supply, name, declared) {
                Err(error) if supply.refuse(&piece, error.to_string()) => {}
                made => return made,
            }
        }
    }

    fn in_piece(piece: &Arc<Piece>, supply: &Supply, name: &str, declared: Option<usize>) -> Result<Self> {
        let (kernel, device) = (RawKernel::create(&piece.raw, name)?, supply.device);
        let limits = Limits {
            argument_count: kernel.num_args()? as usize,
            kernel_group_size: kernel.get_work_group_size(device.id())?,
            device_group_size: device.max_work_group_size()?,
            required_size: driver::required_size(&kernel, device.id()),
            own_local_memory: kernel.get_local_mem_size(device.id())?,
            device_local_memory: device.local_mem_size()?,
        };
        if let Some(given) = declared.filter(|count| *count != limits.argument_count) {
            return Err(failure(name, LaunchError::ArgumentCount { expected: limits.argument_count, given }));
        }
        let (guide, label) = (piece.escort.clone().map(|escort| escort.guide(name)), format!("kernel `{name}`").into());
        let (piece, is_pinned, ledger) = (piece.clone(), piece.is_final(), LedgerCache::default());
        Ok(Self {
            kernel,
            limits,
            piece,
            guide,
            name: name.into(),
            label,
            declared,
            is_pinned,
            last_range: None,
            ledger,
            members: Members::of(supply.context()),
            pads_empty_values: supply.hardware().habits.pads_empty_values,
        })
    }

    /// Queues the kernel. `set_arguments` is told if the kernel object is new, and gives the local memory asked for.
    ///
    /// # Safety
    /// As for [`Launch::enqueue`](super::Launch::enqueue).
    pub unsafe fn enqueue(
        &mut self,
        supply: &Supply,
        submission: Submission<'_>,
        wants_event: bool,
        set_arguments: &mut dyn FnMut(&mut Self, bool) -> Result<u64>,
    ) -> Result<Option<Event>> {
        self.members
            .require_queue(submission.queue)
            .map_err(|code| failure(&self.name, LaunchError::Driver { code }))?;
        if !self.is_pinned && self.guide.as_mut().is_some_and(|guide| guide.wants_final_code(&submission)) {
            self.move_to_final_code(supply);
        }
        let (habits, queued) = (&supply.hardware().habits, profile::is_on().then(Instant::now));
        // Only a wait, or a compile for a new shape, fails a command and leaves the next read unaware.
        let may_fail =
            habits.has_free_events || !submission.after.is_empty() || self.last_range != Some(*submission.range);
        let needs_event = wants_event || queued.is_some() || may_fail && self.ledger.of(submission.queue).is_some();
        let mut event = ptr::null_mut();
        let event_out = if needs_event { &raw mut event } else { ptr::null_mut() };
        while let Err(error) = set_arguments(self, self.last_range.is_none()).and_then(|local_memory| {
            // Some drivers crash rather than refuse a launch that needs too much.
            let checked =
                if habits.checks_local_memory { Ok(()) } else { self.limits.check_local_memory(local_memory) };
            // SAFETY: the arguments are set, and the caller vouches for what the kernel does.
            let code = checked.map(|()| unsafe {
                match &mut self.guide {
                    Some(guide) => guide.submit(&submission, &self.kernel, event_out),
                    None => match self.ledger.of(submission.queue) {
                        Some(ledger) => ledger.in_turn(|| submission.submit(&self.kernel, event_out)),
                        None => submission.submit(&self.kernel, event_out),
                    },
                }
            });
            let outcome = code.and_then(|code| {
                if code == cl::CL_SUCCESS {
                    Ok(())
                } else {
                    Err(self.limits.explain(code, submission.range, local_memory))
                }
            });
            outcome.map_err(|problem| failure(&self.name, problem))
        }) {
            self.fall_back(supply, error)?;
        }
        if self.last_range.replace(*submission.range).is_none() {
            self.piece.has_run.store(true, Ordering::Relaxed);
        }
        let mut event = (!event.is_null()).then(|| Event::new(event));
        if let Some((event, queued)) = event.as_ref().zip(queued) {
            profile::command(Activity::Launch, &self.name, event, queued);
        }
        if let Some(ledger) = self.ledger.of(submission.queue) {
            let own = if wants_event {
                // SAFETY: the event is live.
                event.as_ref().and_then(|event| unsafe { interop::event_from_raw(event.get()) }.ok())
            } else {
                event.take()
            };
            ledger.record(submission.queue, &self.label, own, submission.after)?;
        }
        Ok(event)
    }

    /// Takes the kernel from the next way, if `error` may be a refusal of its binary, or else gives `error` back.
    #[cold]
    fn fall_back(&mut self, supply: &Supply, error: Error) -> Result<()> {
        let is_refusal = match &error {
            Error::Launch { problem: LaunchError::Driver { code }, .. } => !CALLERS_FAULTS.contains(code),
            Error::Launch { problem: LaunchError::ArgumentRefused { code, .. }, .. } => {
                self.declared.is_some() && !CALLERS_FAULTS.contains(code)
            }
            _ => false,
        };
        if !is_refusal || self.last_range.is_some() || !supply.refuse(&self.piece, error.to_string()) {
            return Err(error);
        }
        *self = Self::new(supply, &self.name, self.declared)?;
        Ok(())
    }

    #[cold]
    fn move_to_final_code(&mut self, supply: &Supply) {
        self.is_pinned = true;
        if let Some(moved) = supply
            .final_piece(&self.name)
            .and_then(|piece| Self::in_piece(&piece, supply, &self.name, self.declared).ok())
        {
            *self = moved;
        }
    }

    /// # Safety
    /// Any handle in `raw` must be live, and the parameter must take such an argument.
    #[inline]
    pub unsafe fn set(&mut self, index: usize, raw: &Raw<impl AsRef<[u8]>>) -> Result<(), i32> {
        let (size, value) = match raw {
            Raw::Bytes(bytes) if bytes.as_ref().is_empty() && self.pads_empty_values => (1, c"".as_ptr().cast()),
            Raw::Bytes(bytes) => (bytes.as_ref().len(), bytes.as_ref().as_ptr().cast()),
            Raw::Local(size) => (*size, ptr::null()),
            Raw::Buffer(handle) | Raw::Image(handle) | Raw::Pipe(handle) => {
                self.members.require_memory(*handle)?;
                (size_of_val(handle), ptr::from_ref(handle).cast())
            }
            Raw::Sampler(handle) => {
                self.members.require_sampler(*handle)?;
                (size_of_val(handle), ptr::from_ref(handle).cast())
            }
            Raw::Queue(handle) => (size_of_val(handle), ptr::from_ref(handle).cast()),
            Raw::Svm(address) => {
                // SAFETY: the driver only stores the address.
                return unsafe { cl3::kernel::set_kernel_arg_svm_pointer(self.kernel.get(), index as u32, *address) };
            }
        };
        // SAFETY: `value` is null or points to `size` bytes, and no other thread has this kernel.
        unsafe { cl3::kernel::set_kernel_arg(self.kernel.get(), index as u32, size, value) }
    }
}

/// Only a launch, which is unsafe, sends arguments here.
impl Sink for Instance {
    #[inline]
    fn accept(&mut self, index: usize, argument: &Described<'_>) -> Result<(), i32> {
        // SAFETY: the argument borrows the objects whose handles it has.
        unsafe { self.set(index, &argument.raw) }
    }
}
