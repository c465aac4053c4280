//! Signed, content-addressed bundles of compiled pipelines, and their transfer.
