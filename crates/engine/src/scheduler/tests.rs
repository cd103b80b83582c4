//! The scheduler, the queue, the cache and the live results, on operations that only note that they have run.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::*;
use crate::operation::{Inputs, Operation};

/// The test's view of all its fake operations.
#[derive(Default)]
struct Log {
    started: RefCell<String>,
    /// The operations whose work was dropped before it had ended.
    dropped: RefCell<String>,
    /// An operation does not end while its name is in here.
    blocked: RefCell<String>,
    /// Each attempt at the operation named `f` takes the last of these as its failure.
    failures: RefCell<Vec<Failure>>,
    replaced: Cell<Option<char>>,
}

#[derive(Clone, Copy)]
enum Failure {
    Plain,
    Shortage,
    /// The path is disabled, and another attempt is asked for.
    Path(&'static str),
}

#[derive(Clone, PartialEq)]
struct Fake {
    name: char,
    inputs: Vec<Input<Made>>,
    log: crate::Same<Log>,
}

struct Made(char);

impl Value for Made {
    fn bytes(&self) -> u64 {
        10
    }
}

struct NoteIfDropped<'a>(Option<&'a Fake>);

impl Drop for NoteIfDropped<'_> {
    fn drop(&mut self) {
        if let Some(fake) = self.0 {
            fake.log.0.dropped.borrow_mut().push(fake.name);
        }
    }
}

impl Operation for Fake {
    type Output = Made;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.inputs]
    }

    async fn run(&self, run: &mut Run) -> Result<Made> {
        let log = &self.log.0;
        log.started.borrow_mut().push(self.name);
        log.replaced.set(run.last_shown::<Made>().map(|made| made.0));
        let mut unfinished = NoteIfDropped(Some(self));
        poll_fn(|_| {
            if log.blocked.borrow().contains(self.name) {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        })
        .await;
        unfinished.0 = None;
        let failure = if self.name == 'f' {
            log.failures.borrow_mut().pop()
        } else {
            None
        };
        match failure {
            None => Ok(Made(self.name)),
            Some(Failure::Plain) => Err(Error::input("it failed")),
            Some(Failure::Shortage) => Err(Error::limit("out of memory").with_retry(Retry::Memory)),
            Some(Failure::Path(path)) => {
                run.job.gpu().paths().disable(path, "is wrong");
                Err(Error::gpu("a wrong result").with_retry(Retry::Path))
            }
        }
    }
}

/// A fake that stands for a file.
#[derive(Clone, PartialEq)]
struct FakeSource(Fake);

impl Operation for FakeSource {
    type Output = Made;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        self.0.inputs()
    }

    async fn run(&self, run: &mut Run) -> Result<Made> {
        self.0.run(run).await
    }
}

struct Bench {
    engine: Engine,
    handle: Handle,
    log: Rc<Log>,
}

impl Bench {
    /// With bindings of 1 MiB, the device has no smaller bands to try.
    fn new(budget: u64, binding_mebibytes: u64) -> Self {
        let engine = Engine::with_budget(
            &Gpu::for_dry_runs(wgpu::DeviceType::DiscreteGpu, binding_mebibytes << 20, None),
            budget,
        );
        Self {
            handle: engine.handle(),
            engine,
            log: Rc::default(),
        }
    }

    fn fake(&self, name: char, inputs: &[&Input<Made>]) -> Input<Made> {
        let inputs = inputs.iter().map(|&input| input.clone()).collect();
        self.handle.add(Fake {
            name,
            inputs,
            log: crate::Same(Rc::clone(&self.log)),
        })
    }

    /// Works until it is idle or blocked, and gives the names of what has started since the last call.
    fn work_down_to(&mut self, least: Priority) -> String {
        let context = &mut Context::from_waker(std::task::Waker::noop());
        let is_done = (0..100_000).any(|_| self.engine.turn(context, least) != Turn::Moved);
        assert!(is_done, "it never ends: {:.20}", self.log.started.borrow());
        self.log.started.take()
    }

    fn work(&mut self) -> String {
        self.work_down_to(Priority::Speculative)
    }

    /// Requests a node until it has run.
    fn run(&mut self, node: &Input<Made>, priority: Priority) -> String {
        let _request = self.handle.request(node, priority);
        self.work()
    }
}

#[test]
fn equal_operations_share_a_node_and_run_once() {
    let mut bench = Bench::new(0, 1);
    let (a, again, b) = (bench.fake('a', &[]), bench.fake('a', &[]), bench.fake('b', &[]));
    assert!(a == again && a != b && bench.fake('c', &[&a]) != bench.fake('c', &[&b]));
    let (c, d) = (bench.fake('c', &[&a]), bench.fake('d', &[&again]));
    assert_eq!(bench.run(&bench.fake('e', &[&c, &d, &b]), Priority::Asked), "acdbe");
}

#[test]
fn the_most_urgent_request_goes_first_and_equals_go_in_their_order() {
    let mut bench = Bench::new(0, 1);
    let wanted = [
        ('s', Priority::Speculative),
        ('b', Priority::Background),
        ('x', Priority::Shown),
        ('a', Priority::Asked),
        ('y', Priority::Shown),
    ];
    let _requests = wanted.map(|(name, priority)| bench.handle.request(&bench.fake(name, &[]), priority));
    assert_eq!(bench.work_down_to(Priority::Asked), "xya");
    assert_eq!(bench.work(), "bs");
}

#[test]
fn later_work_goes_past_a_few_sources_that_nobody_waits_for() {
    for (priority, sources_passed, at_first, afterwards) in [
        (Priority::Background, 2, "abz", "xy"),
        (Priority::Background, 1, "ab", "xyz"),
        (Priority::Background, 0, "a", "xbyz"),
        (Priority::Asked, 2, "a", "xbyz"),
    ] {
        let mut bench = Bench::new(0, 1);
        bench.engine.sources_passed = sources_passed;
        bench.log.blocked.replace("ab".into());
        let [a, b] = ['a', 'b'].map(|name| {
            let (inputs, log) = (Vec::new(), crate::Same(Rc::clone(&bench.log)));
            bench.handle.add(FakeSource(Fake { name, inputs, log }))
        });
        let goals = [bench.fake('x', &[&a]), bench.fake('y', &[&b]), bench.fake('z', &[])];
        let requests = goals.each_ref().map(|goal| bench.handle.request(goal, priority));
        assert_eq!(bench.work(), at_first);
        bench.log.blocked.take();
        assert_eq!(bench.work(), afterwards);
        assert!(requests.iter().all(crate::Request::is_met) && bench.log.dropped.borrow().is_empty());
    }
}

#[test]
fn an_overtaken_operation_goes_on_where_it_was() {
    let mut bench = Bench::new(0, 1);
    bench.log.blocked.replace("b".into());
    let slow = bench.handle.request(&bench.fake('b', &[]), Priority::Background);
    assert_eq!(bench.work(), "b");
    assert_eq!(bench.run(&bench.fake('a', &[]), Priority::Shown), "a");
    bench.log.blocked.take();
    assert_eq!(bench.work(), "");
    assert!(slow.is_met() && bench.log.dropped.borrow().is_empty());
}

#[test]
fn work_is_cancelled_with_its_last_request() {
    let mut bench = Bench::new(0, 1);
    bench.log.blocked.replace("a".into());
    let b = bench.fake('b', &[&bench.fake('a', &[])]);
    let [first, second] = [(); 2].map(|()| bench.handle.request(&b, Priority::Asked));
    assert_eq!(bench.work(), "a");
    drop(first);
    assert_eq!((bench.work(), bench.log.dropped.take()), (String::new(), String::new()));
    drop(second);
    assert_eq!((bench.work(), bench.log.dropped.take()), (String::new(), "a".into()));
    bench.log.blocked.take();
    assert_eq!(bench.run(&b, Priority::Asked), "ab");
}

#[test]
fn dropping_a_task_cancels_what_it_has_requested() {
    let mut bench = Bench::new(0, 1);
    bench.log.blocked.replace("a".into());
    let (handle, a) = (bench.handle.clone(), bench.fake('a', &[]));
    let task = bench.handle.spawn(async move { handle.get(&a).await.is_ok() });
    assert_eq!(bench.work(), "a");
    drop(task);
    bench.work();
    assert_eq!(bench.log.dropped.take(), "a");
}

#[test]
fn without_a_budget_only_requested_values_stay() {
    let mut bench = Bench::new(0, 1);
    let a = bench.fake('a', &[]);
    let b = bench.fake('b', &[&a]);
    let request = bench.handle.request(&b, Priority::Asked);
    bench.work();
    assert!(a.value().is_none() && a.node.outcome().is_some() && b.value().is_some());
    drop(request);
    bench.work();
    assert_eq!(bench.run(&b, Priority::Asked), "ab");
}

#[test]
fn eviction_takes_what_was_never_shown_and_then_what_was_shown_longest_ago() {
    let mut bench = Bench::new(20, 1);
    let nodes = ['a', 'b', 'c', 'd'].map(|name| bench.fake(name, &[]));
    let kept = || {
        nodes
            .iter()
            .filter_map(Input::value)
            .map(|made| made.0)
            .collect::<String>()
    };
    for (node, priority) in nodes
        .iter()
        .zip([Priority::Shown, Priority::Shown, Priority::Background])
    {
        bench.run(node, priority);
    }
    bench.work();
    assert_eq!(kept(), "ab");
    assert_eq!(
        bench.run(&nodes[0], Priority::Shown) + &bench.run(&nodes[3], Priority::Shown),
        "d"
    );
    bench.work();
    assert_eq!(kept(), "ad");
}

#[test]
fn a_failure_is_passed_on_and_is_not_tried_again() {
    let mut bench = Bench::new(0, 1);
    bench.log.failures.replace(vec![Failure::Plain]);
    let after = bench.fake('a', &[&bench.fake('f', &[])]);
    assert_eq!(
        bench.run(&after, Priority::Asked) + &bench.run(&after, Priority::Asked),
        "f"
    );
    assert_eq!(after.node.error(), Some(Error::input("it failed")));
}

#[test]
fn an_operation_is_tried_again_only_while_it_has_another_path_to_give_up() {
    for (paths, attempts, succeeds) in [(["fft", "packed"], "fff", true), (["cpu", "cpu"], "ff", false)] {
        let mut bench = Bench::new(0, 1);
        bench.log.failures.replace(paths.map(Failure::Path).into());
        let node = bench.fake('f', &[]);
        assert_eq!(bench.run(&node, Priority::Asked), attempts);
        assert_eq!(node.node.error().is_none(), succeeds);
    }
}

#[test]
fn a_shortage_is_met_with_smaller_bands_in_which_the_inputs_are_made_again() {
    let mut bench = Bench::new(0, 4);
    bench.log.failures.replace(vec![Failure::Shortage]);
    let node = bench.fake('f', &[&bench.fake('a', &[])]);
    assert_eq!(bench.run(&node, Priority::Asked), "afaf");
    assert!(node.node.error().is_none() && !bench.engine.is_short_of_memory());
}

#[test]
fn a_shortage_answers_those_who_wait_but_is_no_later_requests_result() {
    let mut bench = Bench::new(0, 1);
    bench.log.failures.replace(vec![Failure::Shortage]);
    let after = bench.fake('a', &[&bench.fake('f', &[])]);
    let request = bench.handle.request(&after, Priority::Asked);
    assert_eq!(bench.work(), "f");
    assert_eq!(bench.run(&bench.fake('b', &[]), Priority::Asked), "b");
    assert!(after.node.error().is_some_and(|error| error.is_shortage()) && bench.engine.is_short_of_memory());
    drop(request);
    bench.work();
    assert_eq!(bench.run(&after, Priority::Asked), "fa");
}

#[test]
fn a_shortage_can_be_forgotten_while_it_is_still_requested() {
    let mut bench = Bench::new(0, 1);
    bench.log.failures.replace(vec![Failure::Shortage]);
    let node = bench.fake('f', &[]);
    let _request = bench.handle.request(&node, Priority::Shown);
    bench.work();
    bench.engine.forget_shortages();
    assert_eq!(bench.work(), "f");
    assert!(node.value().is_some());
}

#[test]
fn only_work_on_show_is_offered_the_value_that_it_replaces() {
    let mut bench = Bench::new(100, 1);
    let [a, b, c] = ['a', 'b', 'c'].map(|name| bench.fake(name, &[]));
    bench.run(&a, Priority::Shown);
    bench.run(&b, Priority::Background);
    assert_eq!(bench.log.replaced.get(), None);
    bench.run(&c, Priority::Shown);
    assert_eq!(bench.log.replaced.get(), Some('a'));
}

#[test]
fn a_long_chain_runs_and_is_dropped_without_recursion() {
    let mut bench = Bench::new(0, 1);
    let last = (0..50_000).fold(bench.fake('a', &[]), |before, _| bench.fake('a', &[&before]));
    assert_eq!(bench.run(&last, Priority::Asked).len(), 50_001);
}

mod statuses {
    use std::sync::Arc;

    use matchlight_core::{Image, Rect};

    use super::*;
    use crate::project::recipe::Recipe;
    use crate::steps::CropStep;
    use crate::{Live, Query, Status};

    /// A picture of this grey level, and a box that is cut from it.
    fn query(level: u8, side: u32) -> Query {
        let mut recipe = Recipe::default();
        let input = recipe.embed("picture", &Image::new(4, 4, 1, &[level; 16]).unwrap());
        recipe.push(
            "box",
            CropStep {
                input,
                rect: Rect::new(0, 0, side, side),
            }
            .into(),
        );
        Query {
            recipe: Arc::new(recipe),
            frame: None,
            focus: ["box".to_owned()].into(),
        }
    }

    /// The box's status and width when a query is asked, and when it has been answered.
    fn before_and_after(bench: &mut Bench, live: &mut Live, query: Query) -> [(Status, Option<u32>); 2] {
        let seen = |live: &Live| {
            (
                live.result("box").status,
                live.output("box").map(|output| output.layout.width),
            )
        };
        live.ask(query);
        let (before, deadline) = (seen(live), Instant::now() + Duration::from_mins(1));
        while !live.collect() {
            assert!(Instant::now() < deadline, "the query was never answered");
            bench
                .engine
                .advance(Instant::now() + Duration::from_millis(10), Priority::Shown);
        }
        [before, seen(live)]
    }

    #[test]
    fn a_result_is_stale_after_an_edit_and_gone_with_its_picture() {
        let mut bench = Bench::new(0, 1);
        let mut live = Live::new(&bench.handle, 0);
        let mut ask = |query| before_and_after(&mut bench, &mut live, query);
        assert_eq!(ask(query(1, 2)), [(Status::Working, None), (Status::Current, Some(2))]);
        assert_eq!(ask(query(1, 3)), [(Status::Stale, Some(2)), (Status::Current, Some(3))]);
        assert_eq!(ask(query(2, 3)), [(Status::Working, None), (Status::Current, Some(3))]);
        assert_eq!(ask(query(2, 9)), [(Status::Stale, Some(3)), (Status::Failed, None)]);
    }
}
