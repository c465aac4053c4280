//! The plainest web server for a folder, on loopback: no listing, no ranges and no validators.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

/// What to do with a request.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// Send the file, or 404.
    File,
    /// Send half of the file, and close the connection.
    Cut,
    /// Send the file without saying its length.
    Unmeasured,
    /// Send this status, with the request as the body, as some error pages do.
    Status(u16),
    /// Send nothing until the client gives up.
    Hang,
}

/// A running server. It takes no more connections once it is dropped.
pub struct WebServer {
    address: SocketAddr,
    dropped: Arc<AtomicBool>,
}

impl WebServer {
    /// Serves `root`. `choose` is given the head of each request.
    pub fn start(
        root: PathBuf,
        choose: impl Fn(&str) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Self { address: listener.local_addr()?, dropped: Arc::default() };
        let (dropped, site) = (Arc::clone(&server.dropped), Arc::new((root, choose)));
        thread::spawn(move || {
            let connections = listener.incoming().take_while(|_| !dropped.load(Ordering::SeqCst));
            for connection in connections.flatten() {
                let site = Arc::clone(&site);
                thread::spawn(move || answer(&connection, &site.0, &site.1));
            }
        });
        Ok(server)
    }

    /// The server's host and port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.dropped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(
    mut connection: &TcpStream,
    root: &Path,
    choose: impl Fn(&str) -> Reply,
) -> io::Result<()> {
    let lines = BufReader::new(connection).lines().map_while(Result::ok);
    let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let name = request.split([' ', '?']).nth(1).unwrap_or_default().trim_start_matches('/');
    let file =
        Some(name).filter(|it| !it.contains("..")).and_then(|it| fs::read(root.join(it)).ok());
    let reply = choose(&request);
    let (status, body) = match (reply, file) {
        (Reply::Hang, _) => return connection.read_to_end(&mut Vec::new()).map(drop),
        (Reply::Status(status), _) => (status, request.into_bytes()),
        (_, None) => (404, Vec::new()),
        (_, Some(file)) => (200, file),
    };
    let length = match reply {
        Reply::Unmeasured => String::new(),
        _ => format!("content-length: {}\r\n", body.len()),
    };
    let head = format!("HTTP/1.1 {status} -\r\n{length}connection: close\r\n\r\n");
    let sent = if let Reply::Cut = reply { body.len() / 2 } else { body.len() };
    connection.write_all(&[head.as_bytes(), &body[..sent]].concat())
}
