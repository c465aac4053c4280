//! The daemon's end of one connection. Whatever goes wrong on it only closes it.

use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{mpsc, oneshot, watch},
    time::timeout,
};
use vkwarm_platform::socket::AsyncStream;
use vkwarm_protocol::{
    daemon::{Answer, Budget, MAX_REQUEST, Overview, Rank, Request, VERSION, WorkState},
    frame,
};

use super::{job_schedule::Event, queue::Id};

/// How long a client may take to send its version and its request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// A message to the server's loop, from a connection or from the search for due jobs.
pub enum Message {
    Schedule(Event),
    /// A command in the queue has sent its state. Only the latest value in `answers` is sent back.
    MemberState {
        id: Id,
        rank: Rank,
        name: String,
        state: WorkState,
        answers: watch::Sender<Answer>,
    },
    Describe(oneshot::Sender<Overview>),
    Closed(Id),
}

pub struct Connection {
    pub id: Id,
    pub budget: Budget,
    pub server: mpsc::Sender<Message>,
}

impl Connection {
    /// Answers the client on `stream`, and tells the server when the connection has closed.
    pub async fn serve(self, mut stream: AsyncStream) {
        self.handle_request(&mut stream).await;
        self.send_to_server(Message::Closed(self.id)).await;
    }

    async fn handle_request(&self, stream: &mut AsyncStream) -> Option<()> {
        let request = async {
            // A failed write is ignored: the request of a program that has already exited must
            // still be read.
            let _ = send(stream, &VERSION).await;
            receive::<u32>(stream).await.filter(|&version| version == VERSION)?;
            receive(stream).await
        };
        match timeout(REQUEST_TIMEOUT, request).await.ok()?? {
            Request::Work(rank, title) => return self.queue(stream, rank, title.name).await,
            Request::Play(title) => {
                self.send_to_server(Message::Schedule(Event::Playing(self.id, title))).await?;
                return receive(stream).await;
            }
            Request::Pause { cache, paused } => {
                self.send_to_server(Message::Schedule(Event::Pause(cache, paused))).await?;
            }
            Request::Describe => {}
        }
        let (reply, overview) = oneshot::channel();
        self.send_to_server(Message::Describe(reply)).await?;
        send(stream, &overview.await.ok()?).await
    }

    async fn queue(&self, stream: &mut AsyncStream, rank: Rank, name: String) -> Option<()> {
        send(stream, &self.budget).await?;
        let (mut from, mut to) = stream.split();
        let (answers, mut latest) = watch::channel(Answer::NotYet);
        let read_states = async {
            loop {
                let state = receive(&mut from).await?;
                let (id, name, answers) = (self.id, name.clone(), answers.clone());
                self.send_to_server(Message::MemberState { id, rank, name, state, answers })
                    .await?;
            }
        };
        let answer = async {
            loop {
                latest.changed().await.ok()?;
                let answer = latest.borrow_and_update().clone();
                send(&mut to, &answer).await?;
            }
        };
        tokio::select! { end = read_states => end, end = answer => end }
    }

    async fn send_to_server(&self, message: Message) -> Option<()> {
        self.server.send(message).await.ok()
    }
}

async fn send(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> Option<()> {
    to.write_all(&frame::encode(message).ok()?).await.ok()
}

async fn receive<T: DeserializeOwned>(from: &mut (impl AsyncRead + Unpin)) -> Option<T> {
    let mut prefix = [0; 4];
    from.read_exact(&mut prefix).await.ok()?;
    let mut body = vec![0; frame::body_length(prefix).ok().filter(|&it| it <= MAX_REQUEST)?];
    from.read_exact(&mut body).await.ok()?;
    frame::decode(&body).ok()
}
