//! Reads, builds and amends pNext chains of feature structs.
#![allow(unsafe_code)]

use std::{collections::BTreeSet, ffi::c_void, ptr, slice};

use ash::vk;

use super::{CORE, Struct, generated};

type Header = vk::BaseOutStructure<'static>;

const CORE_COUNT: usize = size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>();

/// A chain cannot be amended, because a struct of unknown size comes before one that has to be
/// copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the device's pNext chain holds an unknown struct (sType {0}), so it cannot be copied")]
pub struct UnknownStruct(pub i32);

/// A pNext chain that owns the structs at its head.
pub struct Chain {
    /// Each struct's memory. It stays in place when the chain moves.
    structs: Vec<Vec<u64>>,
    head: *const c_void,
}

impl Chain {
    /// A chain that enables `features`, on a device that meets the needs for which `meets` is true.
    ///
    /// Vulkan 1.0's features are left to [`core`]. A `VkPhysicalDeviceVulkan1xFeatures` struct is
    /// used wherever the device has it, because Vulkan forbids chaining it beside the structs that
    /// it absorbs.
    pub fn enabling<'a>(
        features: impl IntoIterator<Item = &'a str>,
        meets: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut chain = Self { structs: Vec::new(), head: ptr::null() };
        for feature in features {
            let carrier = Struct::carrying(feature).iter().find(|carrier| meets(carrier.sources));
            if let Some(carrier) = carrier.filter(|carrier| carrier.s_type != CORE) {
                chain.set(carrier, feature);
            }
        }
        chain
    }

    /// The chain at `head` with `features` enabled too. None of them may be Vulkan 1.0's.
    ///
    /// The original is not written to. A struct that has to change is copied, with all before it;
    /// the rest are shared.
    ///
    /// # Safety
    /// `head` is null or a valid chain of a `VkDeviceCreateInfo`, and outlives the result.
    pub unsafe fn amending(head: *const c_void, features: &[&str]) -> Result<Self, UnknownStruct> {
        // SAFETY: the caller vouches for the chain.
        let theirs: Vec<_> = unsafe { walk(head) }.collect();
        // SAFETY: the caller vouches for the chain.
        let enabled = unsafe { read_chain(head) };
        let place = |feature: &str| {
            let carriers = Struct::carrying(feature);
            carriers.iter().find_map(|&carrier| {
                Some((theirs.iter().position(|it| it.0 == carrier.s_type)?, carrier))
            })
        };
        let lacking = features.iter().filter(|&&feature| !enabled.contains(feature));
        let copied =
            lacking.clone().filter_map(|it| place(it)).map(|it| it.0 + 1).max().unwrap_or(0);

        let shared = theirs.get(copied).map_or(ptr::null(), |it| it.1.cast());
        let mut chain = Self { structs: Vec::new(), head: shared };
        for &(s_type, original) in theirs[..copied].iter().rev() {
            let size = size_by_type(s_type).ok_or(UnknownStruct(s_type))?;
            let copy = chain.prepend(s_type, size).cast::<u8>();
            let skip = size_of::<Header>();
            // SAFETY: both structs have this sType, and so `size` bytes.
            unsafe { copy.add(skip).copy_from(original.cast::<u8>().add(skip), size - skip) };
        }
        for feature in lacking {
            let own = || Struct::carrying(feature).last().copied();
            if let Some(carrier) = place(feature).map(|it| it.1).or_else(own) {
                chain.set(carrier, feature);
            }
        }
        Ok(chain)
    }

    /// The first struct, for a `pNext`. It is valid for as long as the chain lives.
    pub fn head(&self) -> *const c_void {
        self.head
    }

    fn prepend(&mut self, s_type: i32, size: usize) -> *mut Header {
        let mut memory = vec![0; size.div_ceil(size_of::<u64>())];
        let header = memory.as_mut_ptr().cast::<Header>();
        // SAFETY: the memory is aligned for a header, and every chained struct starts with one.
        unsafe {
            (*header).s_type = vk::StructureType::from_raw(s_type);
            (*header).p_next = self.head.cast_mut().cast();
        }
        self.structs.push(memory);
        self.head = header.cast();
        header
    }

    /// The struct of this type that the chain owns, which is added if there is none.
    fn own(&mut self, carrier: &Struct) -> *mut Header {
        let mut ours = self.structs.iter_mut().map(|memory| memory.as_mut_ptr().cast::<Header>());
        // SAFETY: `prepend` gave each a header.
        let found = ours.rfind(|&header| unsafe { (*header).s_type }.as_raw() == carrier.s_type);
        found.unwrap_or_else(|| self.prepend(carrier.s_type, size_of_features(carrier)))
    }

    fn set(&mut self, carrier: &Struct, feature: &str) {
        if let Some(index) = carrier.features.iter().position(|&it| it == feature) {
            // SAFETY: the struct is ours, and has a `VkBool32` for each feature after its header.
            unsafe { self.own(carrier).add(1).cast::<vk::Bool32>().add(index).write(vk::TRUE) };
        }
    }
}

/// Vulkan 1.0's features, set where `is_enabled` says so.
pub fn core(is_enabled: impl Fn(&str) -> bool) -> vk::PhysicalDeviceFeatures {
    let mut values = [vk::FALSE; CORE_COUNT];
    for (value, (_, name)) in values.iter_mut().zip(super::members(CORE)) {
        *value = is_enabled(name).into();
    }
    // SAFETY: the struct is `repr(C)` and holds only `VkBool32`s.
    unsafe { std::mem::transmute::<[vk::Bool32; CORE_COUNT], vk::PhysicalDeviceFeatures>(values) }
}

/// The features that a program enables, through `pEnabledFeatures` or the chain.
///
/// # Safety
/// `info` is valid for `vkCreateDevice`.
pub unsafe fn of_device(info: &vk::DeviceCreateInfo<'_>) -> BTreeSet<String> {
    // SAFETY: the caller vouches for the chain and the pointer.
    let (mut found, core) = unsafe { (read_chain(info.p_next), info.p_enabled_features.as_ref()) };
    found.extend(core.into_iter().flat_map(read_core));
    found
}

/// The features that a GPU offers. It is asked only for structs whose needs it `meets`.
///
/// # Safety
/// `physical` belongs to `instance`, and `meets` is true only of what both have.
pub unsafe fn of_physical_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    meets: &dyn Fn(&str) -> bool,
) -> BTreeSet<String> {
    // SAFETY: the caller vouches for the handle.
    let core = unsafe { instance.get_physical_device_features(physical) };
    let mut found: BTreeSet<_> = read_core(&core).collect();
    if meets("VK_VERSION_1_1") {
        let mut chain = Chain { structs: Vec::new(), head: ptr::null() };
        for carrier in generated::STRUCTS.iter().filter(|it| it.s_type != CORE && meets(it.sources))
        {
            chain.prepend(carrier.s_type, size_of_features(carrier));
        }
        let mut all =
            vk::PhysicalDeviceFeatures2 { p_next: chain.head.cast_mut(), ..Default::default() };
        // SAFETY: Vulkan 1.1 has the function, and the chain is ours to write to.
        unsafe {
            instance.get_physical_device_features2(physical, &mut all);
            found.extend(read_chain(chain.head));
        }
    }
    found
}

/// The sType and address of each struct of a chain.
///
/// # Safety
/// `head` is null or a valid chain, for as long as the iterator is used.
unsafe fn walk(head: *const c_void) -> impl Iterator<Item = (i32, *const Header)> {
    let mut next = head.cast::<Header>();
    std::iter::from_fn(move || {
        let at = next;
        // SAFETY: every struct of a chain starts with a header.
        let header = unsafe { at.as_ref() }?;
        next = header.p_next;
        Some((header.s_type.as_raw(), at))
    })
}

/// # Safety
/// `head` is null or a valid chain.
unsafe fn read_chain(head: *const c_void) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    // SAFETY: the caller vouches for the chain.
    for (s_type, header) in unsafe { walk(head) } {
        if let Some(carrier) = Struct::find(s_type) {
            // SAFETY: a struct with this sType has a `VkBool32` for each feature after its header.
            let values =
                unsafe { slice::from_raw_parts(header.add(1).cast(), carrier.features.len()) };
            found.extend(names_set(carrier.features.iter().copied(), values));
        }
    }
    found
}

fn read_core(core: &vk::PhysicalDeviceFeatures) -> impl Iterator<Item = String> {
    // SAFETY: the struct is `repr(C)` and holds only `VkBool32`s.
    let values = unsafe { slice::from_raw_parts(ptr::from_ref(core).cast(), CORE_COUNT) };
    names_set(super::members(CORE).map(|(_, name)| name), values)
}

fn names_set(
    names: impl Iterator<Item = &'static str>,
    values: &[vk::Bool32],
) -> impl Iterator<Item = String> {
    names.zip(values).filter(|&(_, &value)| value != vk::FALSE).map(|(name, _)| name.to_owned())
}

fn size_of_features(carrier: &Struct) -> usize {
    size_of::<Header>() + carrier.features.len() * size_of::<vk::Bool32>()
}

/// The size of a struct that can be chained to a `VkDeviceCreateInfo`.
fn size_by_type(s_type: i32) -> Option<usize> {
    use vk::StructureType as Type;
    const BINARY_INTERNAL_CACHE_CONTROL: Type = Type::from_raw(1_000_483_008);
    Some(match Type::from_raw(s_type) {
        // The loader's `VkLayerDeviceCreateInfo`: a function code, padded, and one pointer.
        Type::LOADER_DEVICE_CREATE_INFO => size_of::<Header>() + 2 * size_of::<usize>(),
        Type::DEVICE_GROUP_DEVICE_CREATE_INFO => size_of::<vk::DeviceGroupDeviceCreateInfo<'_>>(),
        Type::DEVICE_DEVICE_MEMORY_REPORT_CREATE_INFO_EXT => {
            size_of::<vk::DeviceDeviceMemoryReportCreateInfoEXT<'_>>()
        }
        Type::DEVICE_MEMORY_OVERALLOCATION_CREATE_INFO_AMD
        | Type::DEVICE_PRIVATE_DATA_CREATE_INFO
        | Type::DEVICE_DIAGNOSTICS_CONFIG_CREATE_INFO_NV
        | Type::DEVICE_QUEUE_SHADER_CORE_CONTROL_CREATE_INFO_ARM
        | BINARY_INTERNAL_CACHE_CONTROL => size_of::<Header>() + size_of::<u32>(),
        _ => size_of_features(Struct::find(s_type)?),
    })
}
