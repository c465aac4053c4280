//! A real S3 server on loopback: SeaweedFS, as `scripts/setup` installs it.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener, TcpStream},
    process::Command,
};

use serde_json::json;
use tempfile::TempDir;

use crate::{Machine, Run, Running, eventually, test_tool};

/// SeaweedFS's components, each of which has a port for HTTP and one for gRPC.
const PARTS: [&str; 4] = ["s3", "master", "volume", "filer"];

/// A server whose buckets anyone may read, and that one user may create and write.
pub struct S3 {
    server: Running,
    ports: [[u16; 2]; 4],
    _folder: TempDir,
}

impl S3 {
    /// That user's access key.
    pub const USER: &str = "studio";
    /// Their secret key.
    pub const SECRET: &str = "hush-s3-secret";

    /// Starts a server, which takes a few seconds to [be ready](Self::point_at). Panics if
    /// SeaweedFS is not installed.
    pub fn start() -> Self {
        let program = test_tool("seaweedfs/bin/weed");
        assert!(program.exists(), "SeaweedFS is missing: run `scripts/setup test` with micromamba");
        let folder = tempfile::tempdir().unwrap();
        let users = json!({ "identities": [
            { "name": "anonymous", "actions": ["Read"] },
            {
                "name": Self::USER,
                "credentials": [{ "accessKey": Self::USER, "secretKey": Self::SECRET }],
                "actions": ["Admin", "Read", "Write", "List"],
            },
        ] });
        fs::write(folder.path().join("users.json"), users.to_string()).unwrap();

        let free = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let ports = PARTS.map(|_| [free(), free()]);
        let ports = ports.map(|pair| pair.map(|it| it.local_addr().unwrap().port()));
        let mut command = Command::new(program);
        command.env_clear().env("HOME", folder.path()).current_dir(folder.path());
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        command.args(["-master.telemetry=false", "-master.peers=none"]);
        command.args(["-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"]);
        command.args(["-s3", "-s3.config=users.json", "-s3.port.iceberg=0"]);
        command.args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
        for (part, [http, grpc]) in PARTS.iter().zip(ports) {
            command.args([format!("-{part}.port={http}"), format!("-{part}.port.grpc={grpc}")]);
        }
        Self { server: command.start(), ports, _folder: folder }
    }

    /// Its URL.
    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports[0][0])
    }

    /// Waits until the server listens, and sets it as the machine's S3 endpoint. The machine gets
    /// no credentials.
    pub fn point_at(&mut self, machine: &mut Machine) {
        eventually("SeaweedFS listens", || {
            assert!(self.server.child.try_wait().unwrap().is_none(), "{}", self.server.stderr());
            TcpStream::connect((Ipv4Addr::LOCALHOST, self.ports[0][0])).is_ok()
        });
        machine.set("AWS_ENDPOINT_URL", self.endpoint());
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        // SeaweedFS always puts its gRPC sockets in /tmp, and leaves them there when it is killed.
        for (part, [_, grpc]) in PARTS.iter().zip(self.ports) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock"));
        }
    }
}
