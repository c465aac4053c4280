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

use super::{agenda::Event, queue::Id};

/// How long a client may take to say what it wants.
const OPENING: Duration = Duration::from_secs(5);

/// What the server's loop is told.
pub enum Message {
    Agenda(Event),
    /// A member of the queue has spoken. Only the latest answer to it counts.
    Stands {
        id: Id,
        rank: Rank,
        name: String,
        stance: WorkState,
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
    pub async fn serve(self, mut stream: AsyncStream) {
        self.converse(&mut stream).await;
        self.tell(Message::Closed(self.id)).await;
    }

    async fn converse(&self, stream: &mut AsyncStream) -> Option<()> {
        let opening = async {
            // A program that has ended already is still worth hearing of.
            let _ = send(stream, &VERSION).await;
            receive::<u32>(stream).await.filter(|&version| version == VERSION)?;
            receive(stream).await
        };
        match timeout(OPENING, opening).await.ok()?? {
            Request::Work(rank, title) => return self.queue(stream, rank, title.name).await,
            Request::Play(title) => {
                self.tell(Message::Agenda(Event::Playing(self.id, title))).await?;
                return receive(stream).await;
            }
            Request::Pause { cache, paused } => {
                self.tell(Message::Agenda(Event::Pause(cache, paused))).await?;
            }
            Request::Describe => {}
        }
        let (reply, overview) = oneshot::channel();
        self.tell(Message::Describe(reply)).await?;
        send(stream, &overview.await.ok()?).await
    }

    async fn queue(&self, stream: &mut AsyncStream, rank: Rank, name: String) -> Option<()> {
        send(stream, &self.budget).await?;
        let (mut from, mut to) = stream.split();
        let (answers, mut latest) = watch::channel(Answer::NotYet);
        let listen = async {
            loop {
                let stance = receive(&mut from).await?;
                let (id, name, answers) = (self.id, name.clone(), answers.clone());
                self.tell(Message::Stands { id, rank, name, stance, answers }).await?;
            }
        };
        let answer = async {
            loop {
                latest.changed().await.ok()?;
                let answer = latest.borrow_and_update().clone();
                send(&mut to, &answer).await?;
            }
        };
        tokio::select! { end = listen => end, end = answer => end }
    }

    async fn tell(&self, message: Message) -> Option<()> {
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
