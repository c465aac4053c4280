//! Checks render passes, and the attachments that a pipeline draws to.

use ash::vk::{ATTACHMENT_UNUSED, SUBPASS_EXTERNAL, SampleCountFlags};
use vkwarm_recipe::{
    schema::{self, Id},
    tree::{Node, Value},
};

use super::{
    device_support::Support,
    facts::AttachmentFormats,
    formats,
    refusal::{Checked, Refusal, ensure_index, ensure_valid, ensure_within_limit},
};

impl Support {
    pub(super) fn check_render_pass(&self, pass: &Node) -> Checked<Vec<AttachmentFormats>> {
        check_indices(pass)?;
        let attachments: Vec<_> = pass.nodes("pAttachments").collect();
        for attachment in &attachments {
            self.formats.check_attachment(attachment.number("format"), formats::ANY)?;
            self.check_samples(attachment.number("samples"))?;
        }
        if let Some(views) = pass.chained(&schema::RENDER_PASS_MULTIVIEW_CREATE_INFO) {
            let masks = views.get("pViewMasks").elements();
            masks.iter().try_for_each(|mask| self.check_views(mask.number()))?;
        }
        let format = |reference: &Node| {
            let attachment = attachments.get(usize::try_from(reference.number("attachment")).ok()?);
            Some(attachment?.number("format"))
        };
        let subpasses = pass.nodes("pSubpasses").map(|subpass| {
            let colour = subpass.nodes("pColorAttachments").map(|it| format(it).unwrap_or(0));
            let depth = subpass.node("pDepthStencilAttachment").and_then(format);
            self.targets(colour.collect(), depth, subpass.number("viewMask"))
        });
        subpasses.collect()
    }

    /// Checks a `VkPipelineRenderingCreateInfo`, and returns the formats that it draws to.
    pub(super) fn check_rendering(&self, info: &Node) -> Checked<AttachmentFormats> {
        let colour = info.get("pColorAttachmentFormats").elements().iter().map(Value::number);
        let depth = ["depthAttachmentFormat", "stencilAttachmentFormat"].map(|it| info.number(it));
        self.targets(colour.collect(), depth, info.number("viewMask"))
    }

    fn targets(
        &self,
        colour: Vec<u64>,
        depth: impl IntoIterator<Item = u64>,
        view_mask: u64,
    ) -> Checked<AttachmentFormats> {
        ensure_within_limit(
            "maxColorAttachments",
            colour.len() as u64,
            self.limits().max_color_attachments,
        )?;
        colour.iter().try_for_each(|&it| self.formats.check_attachment(it, formats::COLOUR))?;
        depth.into_iter().try_for_each(|it| self.formats.check_attachment(it, formats::DEPTH))?;
        self.check_views(view_mask)?;
        Ok(AttachmentFormats { colour })
    }

    fn check_views(&self, mask: u64) -> Checked {
        let views = u64::BITS - mask.leading_zeros();
        ensure_within_limit(
            "maxMultiviewViewCount",
            views,
            self.properties.multiview.max_multiview_view_count,
        )
    }

    pub(super) fn check_samples(&self, samples: u64) -> Checked {
        ensure_valid(samples.is_power_of_two(), "a sample count is not a power of two")?;
        let limits = self.limits();
        // Real programs make pipelines with 16 samples on GPUs that draw with 8 or fewer. Drivers size
        // their tables for 16, and compile them.
        let offered = SampleCountFlags::from_raw(16 | 8 | 4 | 2 | 1)
            | limits.framebuffer_color_sample_counts
            | limits.framebuffer_depth_sample_counts
            | limits.framebuffer_no_attachments_sample_counts;
        if u64::from(offered.as_raw()) & samples != 0 {
            return Ok(());
        }
        Err(Refusal::Unsupported(format!("the device cannot render with {samples} samples")))
    }
}

/// Checks every index of an attachment or subpass, in whichever struct it stands.
fn check_indices(pass: &Node) -> Checked {
    let (attachments, subpasses) =
        (pass.nodes("pAttachments").count(), pass.nodes("pSubpasses").count());
    ensure_valid(subpasses > 0, "a render pass has no subpass")?;
    let attachment = |index: u64| match index == u64::from(ATTACHMENT_UNUSED) {
        true => Ok(()),
        false => ensure_index("attachment", index, attachments),
    };
    let subpass = |index: u64| match index == u64::from(SUBPASS_EXTERNAL) {
        true => Ok(()),
        false => ensure_index("subpass", index, subpasses),
    };
    let check = |node: &Node| match node.schema.id {
        Id::AttachmentReference | Id::AttachmentReference2 => attachment(node.number("attachment")),
        Id::SubpassDescription | Id::SubpassDescription2 => {
            let preserved = node.get("pPreserveAttachments").elements();
            preserved.iter().try_for_each(|it| attachment(it.number()))
        }
        Id::SubpassDependency | Id::SubpassDependency2 => {
            subpass(node.number("srcSubpass")).and(subpass(node.number("dstSubpass")))
        }
        Id::InputAttachmentAspectReference => {
            let owner = pass.nodes("pSubpasses").nth(node.number("subpass") as usize);
            let inputs = owner.map_or(0, |it| it.number("inputAttachmentCount") as usize);
            ensure_index("input attachment", node.number("inputAttachmentIndex"), inputs)
        }
        Id::RenderPassMultiviewCreateInfo => {
            let fits = |count| [0, pass.number(count)].contains(&node.number(count));
            ensure_valid(
                fits("subpassCount") && fits("dependencyCount"),
                "its views do not match its subpasses",
            )
        }
        _ => Ok(()),
    };
    let mut outcome = Ok(());
    pass.walk(&mut |node| {
        if outcome.is_ok() {
            outcome = check(node);
        }
    });
    outcome
}
