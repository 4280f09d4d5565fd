use std::io;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

const BACKLOG: u32 = 4096;

async fn echo<const SIZE: usize>(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut data = [0; SIZE];
    loop {
        match stream.read(&mut data).await? {
            0 => return Ok(()),
            size => stream.write_all(&data[..size]).await?,
        }
    }
}

pub async fn serve<const SIZE: usize>() -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(BACKLOG)?;
    println!("{}", listener.local_addr()?.port());
    loop {
        let (stream, _) = listener.accept().await?;
        tokio::spawn(echo::<SIZE>(stream));
    }
}
