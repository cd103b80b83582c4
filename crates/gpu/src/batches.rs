//! Cuts a job's commands into submissions, each at the pace that those before it have shown.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use matchlight_core::Rect;

use super::Gpu;
use super::command::{Command, Launch};
use super::pace::Load;

pub const MAX_COMMANDS: usize = 128;
const MAX_GROUPS_PER_AXIS: u32 = 65_535;
/// A submission may be this much overfull, which spares a small one after it.
const LEEWAY: f64 = 1.25;

pub struct Batches {
    waiting: VecDeque<Command>,
    all_work: f64,
    work_taken: f64,
}

#[derive(Default)]
pub struct Batch {
    pub commands: Vec<Command>,
    pub load: Load,
    /// Its work, as a share of what a submission can afford.
    pub fullness: f64,
}

impl Batch {
    fn push(&mut self, command: Command) {
        if let Some(launch) = command.launch() {
            match self.load.iter_mut().find(|(shader, _)| *shader == launch.call.shader) {
                Some((_, work)) => *work += launch.work(),
                None => self.load.push((launch.call.shader, launch.work())),
            }
        }
        self.commands.push(command);
    }
}

impl Batches {
    pub fn new(mut commands: Vec<Command>) -> Self {
        // Nothing changes a buffer while a read of it is pending, so reads go last, where they split no compute pass.
        commands.sort_by_key(Command::is_read);
        let all_work = commands.iter().filter_map(Command::launch).map(Launch::work).sum();
        Self {
            waiting: commands.into(),
            all_work,
            work_taken: 0.0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn share_taken(&self) -> f32 {
        (self.work_taken / self.all_work.max(1.0)) as f32
    }

    pub fn next(&mut self, gpu: &Gpu) -> Batch {
        let (mut batch, mut fullness) = (Batch::default(), 0.0);
        // Where memory is short, the buffers of one submission must fit it together.
        let room = gpu.shared.pool.room().map(|room| room / 2);
        let (mut counted, mut bytes) = (HashSet::new(), 0);
        // Fewer workgroups than run side by side would take no less time.
        let fewest = if gpu.capabilities().is_software() { 4.0 } else { 32.0 };
        while let Some(mut command) = self.waiting.pop_front() {
            if let Command::Launch(launch) = &mut command {
                let affordable = gpu.shared.pace.affordable(launch.call.shader);
                let most = (affordable / launch.work_per_group).max(fewest);
                self.put_back_beyond(
                    launch,
                    if launch.work() <= LEEWAY * affordable {
                        u32::MAX
                    } else {
                        most as u32
                    },
                );
                fullness += launch.work() / affordable;
            }
            if room.is_some() {
                let new = command.buffers().filter(|slot| counted.insert(Arc::as_ptr(slot)));
                bytes += new.map(|slot| slot.bytes).sum::<u64>();
            }
            let takes_time = command.launch().is_some_and(|launch| launch.work() > 0.0);
            let is_full = (takes_time && fullness > LEEWAY)
                || batch.commands.len() == MAX_COMMANDS
                || room.is_some_and(|room| bytes > room);
            if is_full && !batch.commands.is_empty() {
                self.waiting.push_front(command);
                break;
            }
            batch.push(command);
            batch.fullness = fullness;
        }
        self.work_taken += batch.load.iter().map(|(_, work)| work).sum::<f64>();
        batch
    }

    /// Leaves `launch` with `most` workgroups at most. The others wait their turn.
    fn put_back_beyond(&mut self, launch: &mut Launch, most: u32) {
        let Rect { x, y, width, height } = launch.groups;
        let columns = width.min(most).min(MAX_GROUPS_PER_AXIS);
        let rows = height.min(most / columns).min(MAX_GROUPS_PER_AXIS);
        let (below, beside) = (
            Rect::new(x, y + rows, width, height - rows),
            Rect::new(x + columns, y, width - columns, rows),
        );
        for groups in [below, beside].into_iter().filter(|groups| groups.area() > 0) {
            self.waiting.push_front(Command::Launch(Launch {
                groups,
                ..launch.clone()
            }));
        }
        launch.groups = Rect::new(x, y, columns, rows);
    }
}
