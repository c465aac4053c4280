//! Damaged bytes and ill-formed trees get an error, and cost little.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use bumpalo::Bump;
use vkwarm_recipe::{
    DecodeError, Kind, Known, MAX_OBJECT_BYTES, MaterialiseError, Object,
    capture::CaptureError,
    materialise, schema,
    tree::{CanonicalError, Node, Value},
};

use crate::{random, samples::*};

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that this thread allocates during `work`.
pub fn allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[test]
fn mutated_bytes_never_panic_or_allocate_out_of_proportion() {
    let (mut store, objects) = random::objects(3, 20);
    let mut rng = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..10_000 {
        let mut object = rng.choice(&objects).unwrap().clone();
        let at = rng.usize(..object.bytes.len());
        match rng.u8(..3) {
            0 => object.bytes[at] = rng.u8(..),
            1 => drop(object.bytes.remove(at)),
            _ => drop(object.bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
        }
        let allocated = allocated_by(|| {
            let _ = (object.references(), object.flags(), Known::of(&object));
            refused += usize::from(materialise(&object, &Bump::new(), |_| Some(1)).is_err());
        });
        assert!(allocated < 4096 + 200 * object.bytes.len(), "{allocated} for {object:?}");
        // Capture follows every pointer of whatever was accepted.
        let _ = Node::decode(&object).map(|tree| store.try_object(&tree));
    }
    assert!((3000..9900).contains(&refused), "{refused}");
}

#[test]
fn every_prefix_and_any_trailing_byte_is_refused() {
    let mut store = Store::default();
    let tree = graphics(&mut store);
    let Object { kind, bytes } = store.object(&tree);
    let decode = |bytes: &[u8]| Node::decode(&Object { kind, bytes: bytes.to_vec() });
    (0..bytes.len()).for_each(|end| assert_eq!(decode(&bytes[..end]), Err(DecodeError::Truncated)));
    assert_eq!(decode(&[&bytes[..], &[0]].concat()), Err(DecodeError::Damaged("its end")));
}

#[test]
fn foreign_newer_and_oversized_bytes_are_named() {
    let decode = |bytes: &[u8]| {
        Node::decode(&Object { kind: Kind::PipelineLayout, bytes: bytes.to_vec() }).unwrap_err()
    };
    assert_eq!(decode(&[2, 4]), DecodeError::Version(2));
    assert_eq!(decode(&[1, 3]), DecodeError::Damaged("its kind"));
    assert_eq!(decode(&[1, 4, 0x80, 0]), DecodeError::Damaged("a number"));
    let unknown = DecodeError::UnknownStruct { s_type: 99, parent: "VkPipelineLayoutCreateInfo" };
    assert_eq!(decode(&[1, 4, 0, 0, 0, 0, 0, 0, 99]), unknown);
    let sampler_for_set = [&[1, 4, 0, 0, 1, Kind::Sampler as u8][..], &[0; 16], &[0, 1, 1, 0, 0]];
    assert_eq!(decode(&sampler_for_set.concat()), DecodeError::Damaged("pSetLayouts"));
    assert_eq!(decode(&vec![0; MAX_OBJECT_BYTES + 1]), DecodeError::TooLarge(MAX_OBJECT_BYTES + 1));
}

#[test]
fn ill_formed_trees_are_refused() {
    let mut store = Store::default();
    let tree = graphics(&mut store);
    let mut refusal = |tree: Node| store.try_object(&tree).unwrap_err();
    let misfit = |name| CanonicalError::Tree(MaterialiseError::Misfit(name));
    assert_eq!(refusal(tree.clone().with("stageCount", 3)), misfit("pStages"));
    assert_eq!(refusal(tree.clone().with("subpass", 1u64 << 32)), misfit("subpass"));
    assert_eq!(
        refusal(tree.clone().with("pViewportState", vertex_input())),
        misfit("pViewportState")
    );
    assert_eq!(
        refusal(tree.clone().with("pStages", Value::Null)),
        CaptureError::Null("pStages").into()
    );
    let error = refusal(tree.clone().with_next(vertex_input()));
    assert!(matches!(error, CanonicalError::Tree(MaterialiseError::Misplaced(..))), "{error}");
    let twice = CaptureError::Duplicate("VkPipelineRenderingCreateInfo");
    assert_eq!(refusal(tree.clone().with_next(tree.chain[0].clone())), twice.into());
    let subpasses = vec![Node::new(&schema::SUBPASS_DESCRIPTION); 65];
    let too_many = CaptureError::TooLarge { limit: 64, what: "subpasses" };
    assert_eq!(refusal(render_pass(true, true).with("pSubpasses", subpasses)), too_many.into());
    let layout = tree.get("layout").reference().unwrap();
    assert_eq!(Store::default().try_object(&tree), Err(CanonicalError::Missing(layout)));
}
