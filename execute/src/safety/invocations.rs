//! Covers every invocation of a dispatch with as few walks of the interpreter as possible.

use std::{array, collections::BTreeSet};

use spirv::BuiltIn;

use super::{
    inputs::{Inputs, RequiredSize},
    interpreter::Interpreter,
    program::Program,
    races::Access,
    range::{Range, Span},
    state::State,
    value::Value,
};
use crate::unproven::{Proven, Unproven};

/// The most steps for all walks of one dispatch together.
const MAX_TOTAL_STEPS: u64 = 8_000_000;
const MAX_ACCESSES: usize = 1 << 20;

const LOCAL_BUILT_INS: [BuiltIn; 3] =
    [BuiltIn::LocalInvocationId, BuiltIn::LocalInvocationIndex, BuiltIn::GlobalInvocationId];
const SUBGROUP_BUILT_INS: [BuiltIn; 4] = [
    BuiltIn::SubgroupId,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupSize,
    BuiltIn::NumSubgroups,
];

/// A set of invocations of one workgroup: the ranges of their local x, y and z, of their subgroup's
/// id, and of their id in that subgroup. Vulkan does not say how the last two follow from the
/// others.
type InvocationRange = [Span; 5];

/// One workgroup, on a device whose subgroups have one size.
#[derive(Clone, Copy)]
struct Workgroup<'a> {
    program: &'a Program,
    index: u32,
    /// How many workgroups are dispatched.
    count: u32,
    subgroup_size: i128,
}

/// The size that each descriptor's buffer or image needs, if every invocation is proven safe.
pub fn follow_all(program: &Program, inputs: &Inputs) -> Proven<Vec<RequiredSize>> {
    let (mut required_sizes, mut total_steps) =
        (vec![RequiredSize::default(); inputs.resources.len()], 0);
    for &size in subgroup_sizes(program) {
        workgroups(program, inputs.workgroups, size)
            .try_for_each(|it| it.follow(inputs, &mut required_sizes, &mut total_steps))?;
    }
    Ok(required_sizes)
}

/// Every access to shared memory, buffers and images, each with its invocation's number. `None` if
/// there are too many. The numbers repeat for each subgroup size, which can report a false race but
/// cannot hide one.
pub fn accesses(program: &Program, inputs: &Inputs) -> Option<Vec<(Access, usize)>> {
    let (mut all, mut total_steps) = (Vec::new(), 0);
    let required_sizes = vec![RequiredSize::default(); inputs.resources.len()];
    for &size in subgroup_sizes(program) {
        let mut numbers = 0..;
        for workgroup in workgroups(program, inputs.workgroups, size) {
            let mut ranges = vec![workgroup.all_invocations()];
            while let Some(range) = ranges.pop() {
                if let Some(halves) = halves(range) {
                    ranges.extend(halves);
                    continue;
                }
                let mut run = Interpreter {
                    accesses: Some(BTreeSet::new()),
                    ..workgroup.run(inputs, &required_sizes)
                };
                run.call(program.entry, workgroup.start(range), 0).ok()?;
                for number in numbers.by_ref().take(if workgroup.has_invocations_with_same_ids() {
                    2
                } else {
                    1
                }) {
                    all.extend(run.accesses.iter().flatten().map(|&access| (access, number)));
                }
                total_steps += run.steps;
                if total_steps > MAX_TOTAL_STEPS || all.len() > MAX_ACCESSES {
                    return None;
                }
            }
        }
    }
    Some(all)
}

fn subgroup_sizes(program: &Program) -> &[u32] {
    if reads(program, &SUBGROUP_BUILT_INS) { &program.properties.subgroup_sizes } else { &[1] }
}

fn workgroups(
    program: &Program,
    count: u32,
    subgroup_size: u32,
) -> impl Iterator<Item = Workgroup<'_>> {
    let subgroup_size = subgroup_size.max(1).into();
    (0..count).map(move |index| Workgroup { program, index, count, subgroup_size })
}

fn reads(program: &Program, any_of: &[BuiltIn]) -> bool {
    program.built_ins.iter().any(|(_, which)| any_of.contains(which))
}

impl<'a> Workgroup<'a> {
    fn run(self, inputs: &'a Inputs, required_sizes: &[RequiredSize]) -> Interpreter<'a> {
        let (program, workgroup) = (self.program, self.index);
        let steps = program.start.weight();
        Interpreter {
            program,
            inputs,
            required_sizes: required_sizes.into(),
            steps,
            workgroup,
            accesses: None,
        }
    }

    /// Whether the ids that the shader reads can be the same for two invocations.
    fn has_invocations_with_same_ids(self) -> bool {
        let reads = |any_of: &[BuiltIn]| reads(self.program, any_of);
        let knows_its_lane =
            reads(&[BuiltIn::SubgroupId]) && reads(&[BuiltIn::SubgroupLocalInvocationId]);
        self.size() != [1; 3] && !reads(&LOCAL_BUILT_INS) && !knows_its_lane
    }

    fn follow(
        self,
        inputs: &'a Inputs,
        required_sizes: &mut Vec<RequiredSize>,
        total_steps: &mut u64,
    ) -> Proven {
        let program = self.program;
        let all = self.all_invocations();
        // A single invocation goes first, since that finds most unsafe shaders soonest.
        let (mut ranges, mut barriers) = (vec![all, all.map(|_| (0, 0))], None);
        while let Some(range) = ranges.pop() {
            let mut run = self.run(inputs, required_sizes);
            let end = run.call(program.entry, self.start(range), 0);
            *total_steps += run.steps;
            match end {
                Ok(end) if *barriers.get_or_insert(end.barriers) == end.barriers => {
                    *required_sizes = run.required_sizes;
                }
                Ok(_) => return Err(Unproven::Barrier),
                Err(unproven) => ranges.extend(halves(range).ok_or(unproven)?),
            }
            if *total_steps > MAX_TOTAL_STEPS {
                return Err(Unproven::TotalSteps);
            }
        }
        Ok(())
    }

    /// The range of all the workgroup's invocations. An id that the shader does not read is left at
    /// 0.
    fn all_invocations(self) -> InvocationRange {
        use BuiltIn::*;
        let up_to =
            |count: i128, by: &[BuiltIn]| (0, if reads(self.program, by) { count - 1 } else { 0 });
        let [x, y, z] = self.size().map(|side| up_to(side, &LOCAL_BUILT_INS));
        let lanes = up_to(self.subgroup_size, &[SubgroupLocalInvocationId]);
        [x, y, z, up_to(self.subgroups().1, &[SubgroupId]), lanes]
    }

    fn size(self) -> [i128; 3] {
        self.program.workgroup.map(i128::from)
    }

    /// The least and greatest number of subgroups in the workgroup. Unless full subgroups are
    /// required, each can hold as few as one invocation.
    fn subgroups(self) -> Span {
        let invocations: i128 = self.size().iter().product();
        let least = (invocations + self.subgroup_size - 1) / self.subgroup_size;
        (least, if self.program.has_full_subgroups { least } else { invocations })
    }

    fn start(self, [x, y, z, subgroup, lane]: InvocationRange) -> State {
        let scalar = |span| Value::Integer(Range::of(span, 32));
        let vector = |spans: [Span; 3]| Value::Parts(spans.map(scalar).into());
        let exact = |values: [i128; 3]| vector(values.map(|value| (value, value)));
        let [width, height, _] = self.size();
        let index = |x, y, z| x + width * (y + height * z);
        let first = i128::from(self.index) * width;
        let mut state = self.program.start.clone();
        for &(variable, which) in &self.program.built_ins {
            let value = match which {
                BuiltIn::LocalInvocationId => vector([x, y, z]),
                BuiltIn::GlobalInvocationId => vector([(first + x.0, first + x.1), y, z]),
                BuiltIn::LocalInvocationIndex => {
                    scalar((index(x.0, y.0, z.0), index(x.1, y.1, z.1)))
                }
                BuiltIn::WorkgroupId => exact([self.index.into(), 0, 0]),
                BuiltIn::NumWorkgroups => exact([self.count.into(), 1, 1]),
                BuiltIn::SubgroupId => scalar(subgroup),
                BuiltIn::SubgroupLocalInvocationId => scalar(lane),
                BuiltIn::SubgroupSize => scalar((self.subgroup_size, self.subgroup_size)),
                BuiltIn::NumSubgroups => scalar(self.subgroups()),
                _ => Value::Unknown,
            };
            state.set_contents(variable, value);
        }
        state
    }
}

/// The range split in two along its longest side. `None` if it is a single invocation.
fn halves(range: InvocationRange) -> Option<[InvocationRange; 2]> {
    let (longest, &(low, high)) = range.iter().enumerate().max_by_key(|(_, it)| it.1 - it.0)?;
    let middle = (low + high) / 2;
    let with = |span| array::from_fn(|axis| if axis == longest { span } else { range[axis] });
    (low < high).then(|| [with((middle + 1, high)), with((low, middle))])
}
