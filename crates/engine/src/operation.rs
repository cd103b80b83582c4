//! The unit of work that the scheduler runs: some settings, and typed inputs that other operations yield.

use std::any::Any;
use std::hash::DefaultHasher;
use std::marker::PhantomData;
use std::rc::{Rc, Weak};

use futures::future::LocalBoxFuture;
use matchlight_core::{Error, Result};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::stats;

use crate::node::{Node, NodeId};
use crate::request::Handle;
use crate::value::{self, Facts, Value};

/// Equal operations give the same value, so the engine runs only one of them.
pub trait Operation: Clone + PartialEq + 'static {
    type Output: Value;

    const ROLE: Role = Role::Other;
    /// Whether an image that it yields gets its range measured, when the engine measures ranges.
    const HAS_OWN_RANGE: bool = true;

    /// The fields that hold its inputs. The first is the main one, which leads back to the picture.
    fn inputs(&mut self) -> Vec<&mut dyn Inputs>;

    /// Hashes the settings that are cheap to hash. It matters where many operations differ only in their settings.
    fn hash_settings(&self, _state: &mut DefaultHasher) {}

    /// The engine calls this once every input has its value, and again if it fails in a way that a retry may mend.
    #[expect(async_fn_in_trait, reason = "operations never leave the engine's thread")]
    async fn run(&self, run: &mut Run) -> Result<Self::Output>;
}

/// What the engine needs to know about an operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The operation only brings data in, so it is not run again when the work is timed.
    Source,
    /// The operation changes a picture's pixels in a way that can be applied to a template too.
    Preprocessing,
    /// The operation's inputs are another picture's. It runs even if they fail, and their notes are not this picture's.
    FromOtherPicture,
    Other,
}

/// A node whose value is a `T`.
pub struct Input<T> {
    pub(crate) node: Rc<Node>,
    value: PhantomData<fn() -> T>,
}

/// A field that holds inputs: one, perhaps one, or a list.
pub trait Inputs {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>));
}

/// What an operation has while it runs.
pub struct Run {
    pub job: Job,
    /// The operation adds its notes, and whatever else should outlast its value.
    pub facts: Facts,
    pub(crate) inputs: Vec<(NodeId, Result<Rc<dyn Value>>)>,
    pub(crate) last_shown: Option<Weak<dyn Value>>,
    pub(crate) measures_range: bool,
}

impl Run {
    /// The value of one of the operation's inputs.
    pub fn get<T: Value>(&self, input: &Input<T>) -> Result<Rc<T>> {
        let declared = self.inputs.iter().find(|(id, _)| *id == input.node.id);
        value::downcast(
            declared
                .expect("an operation lists every input that it reads")
                .1
                .clone()?,
        )
    }

    pub fn get_optional<T: Value>(&self, input: Option<&Input<T>>) -> Result<Option<Rc<T>>> {
        input.map(|input| self.get(input)).transpose()
    }

    pub fn get_all<T: Value>(&self, inputs: &[Input<T>]) -> Result<Vec<Rc<T>>> {
        inputs.iter().map(|input| self.get(input)).collect()
    }

    /// The value on show that this one will replace, as in a drag. The operation may take over work from it.
    pub fn last_shown<T: Value>(&self) -> Option<Rc<T>> {
        value::downcast(self.last_shown.as_ref()?.upgrade()?).ok()
    }

    /// Adds a note for each of these paths that has been disabled on this device.
    pub fn note_disabled<P: matchlight_core::choice::Choice>(&mut self) {
        let notes = self.job.gpu().paths().notes(P::VARIANTS.iter().map(|path| path.name()));
        self.facts.notes.extend(notes);
    }
}

impl<T> Input<T> {
    pub(crate) fn of(node: Rc<Node>) -> Self {
        Self {
            node,
            value: PhantomData,
        }
    }

    pub fn id(&self) -> NodeId {
        self.node.id
    }

    /// The same node, for an operation that takes the image in its value, such as the heatmap of some scores.
    pub fn image(&self) -> Input<GpuImage> {
        Input::of(Rc::clone(&self.node))
    }

    /// The node's operation, if it is an `O`.
    pub fn operation<O: Operation>(&self) -> Option<&O> {
        self.node.operation()
    }

    /// The same node with its whole value, if its operation is an `O`.
    pub fn output_of<O: Operation>(&self) -> Option<Input<O::Output>> {
        self.operation::<O>().map(|_| Input::of(Rc::clone(&self.node)))
    }
}

impl<T: Value> Input<T> {
    /// The value, if the node has run and the cache still has it.
    pub fn value(&self) -> Option<Rc<T>> {
        value::downcast(self.node.result()?.ok()?).ok()
    }
}

impl<T> Clone for Input<T> {
    fn clone(&self) -> Self {
        Self::of(Rc::clone(&self.node))
    }
}

impl<T> PartialEq for Input<T> {
    fn eq(&self, other: &Self) -> bool {
        self.node.id == other.node.id
    }
}

impl<T> Inputs for Input<T> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>)) {
        visit(&mut self.node);
    }
}

impl<I: Inputs> Inputs for Option<I> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>)) {
        if let Some(input) = self {
            input.visit(visit);
        }
    }
}

impl<I: Inputs> Inputs for Vec<I> {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>)) {
        for input in self {
            input.visit(visit);
        }
    }
}

pub(crate) type Outcome = Result<(Rc<dyn Value>, Facts)>;

/// An [`Operation`] without its types, as a node holds it.
pub(crate) trait AnyOperation: Any {
    fn role(&self) -> Role;
    fn start(self: Rc<Self>, run: Run) -> LocalBoxFuture<'static, Outcome>;
    /// The node of the same operation on the inputs that `replace` leaves.
    fn with_inputs(&self, handle: &Handle, replace: &mut dyn FnMut(&mut Rc<Node>)) -> Rc<Node>;
}

impl<O: Operation> AnyOperation for O {
    fn role(&self) -> Role {
        O::ROLE
    }

    fn start(self: Rc<Self>, mut run: Run) -> LocalBoxFuture<'static, Outcome> {
        Box::pin(async move {
            if O::ROLE != Role::FromOtherPicture
                && let Some(error) = run.inputs.iter().find_map(|(_, value)| value.as_ref().err())
            {
                return Err(error.clone());
            }
            let value = self.run(&mut run).await?;
            let Run {
                mut job,
                mut facts,
                measures_range,
                ..
            } = run;
            job.run().await?;
            facts.timing = job.take_timing();
            if let Some(image) = value.image() {
                facts.layout = Some(image.layout());
                if measures_range && O::HAS_OWN_RANGE && value.needs_range() {
                    facts.range = stats::range(&mut job, image).await?;
                    if let Some(pixels) = image.host().filter(|_| facts.about.is_some()).cloned() {
                        facts.levels =
                            matchlight_core::background::in_background(move || Ok(crate::Levels::of(&pixels))).await?;
                    }
                }
            }
            Ok((Rc::new(value) as Rc<dyn Value>, facts))
        })
    }

    fn with_inputs(&self, handle: &Handle, replace: &mut dyn FnMut(&mut Rc<Node>)) -> Rc<Node> {
        let mut operation = self.clone();
        operation.inputs().visit(replace);
        handle.add(operation).node
    }
}

impl Inputs for &mut dyn Inputs {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>)) {
        (**self).visit(visit);
    }
}

/// Stands for a step that cannot be run as it is written.
#[derive(Clone, PartialEq)]
pub(crate) struct Fail(pub Error);

impl Operation for Fail {
    type Output = GpuImage;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<GpuImage> {
        Err(self.0.clone())
    }
}

/// A setting that is too large to compare, and so equals only itself.
pub struct Same<T>(pub Rc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
