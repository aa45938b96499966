//! Just enough of HTTP/1.1, written by hand so that a reply can be split, held or cut at any byte.

use super::reply::{Piece, Reply};
use super::{ModelRequest, Script};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use serde_json::json;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

pub(super) fn serve(stream: &TcpStream, script: &Script) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let (method, mut request) = read(&mut reader)?;
        let reply;
        let request = if method == "GET" {
            let list = json!({"object": "list", "data": *script.listing.lock()});
            reply = Reply::raw([list.to_string()]).header("content-type", "application/json");
            Arc::new(request)
        } else {
            let mut requests = script.requests.lock();
            request.number = requests.len();
            let (request, queued) = (Arc::new(request), script.queue.lock().pop_front());
            requests.push(Arc::clone(&request));
            drop(requests);
            reply = queued.unwrap_or_else(|| (script.otherwise)(&request));
            request
        };
        if !write(stream, &request, &reply).inspect_err(|_| request.hung_up.store(true, Ordering::Relaxed))? {
            return Ok(());
        }
    }
}

fn read(reader: &mut impl BufRead) -> io::Result<(String, ModelRequest)> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next().ok_or(ErrorKind::UnexpectedEof)?;
    let header = |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let mut words = first.split(' ').map(String::from);
    let (method, path) = words.next().zip(words.next()).ok_or(ErrorKind::InvalidData)?;
    let (headers, arrived) = (lines.filter_map(header).collect(), Instant::now());
    let mut request = ModelRequest { number: 0, arrived, path, headers, body: String::new(), hung_up: Arc::default() };
    let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
    request.body.reserve(length);
    if reader.take(length as u64).read_to_string(&mut request.body)? < length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok((method, ModelRequest { arrived: Instant::now(), ..request }))
}

/// Gives whether the connection stays open.
fn write(stream: &TcpStream, request: &ModelRequest, reply: &Reply) -> io::Result<bool> {
    let mut out = BufWriter::new(stream);
    write!(out, "HTTP/1.1 {} Scripted\r\ntransfer-encoding: chunked\r\n", reply.status.unwrap_or(200))?;
    if reply.headers.iter().all(|header| header.0 != "content-type") {
        write!(out, "content-type: text/event-stream\r\n")?;
    }
    reply.headers.iter().try_for_each(|(name, value)| write!(out, "{name}: {value}\r\n"))?;
    write!(out, "\r\n")?;
    for piece in reply.pieces(request.format(), request.number) {
        match piece {
            Piece::Bytes(bytes) if bytes.is_empty() => {}
            Piece::Bytes(bytes) => {
                out.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), &bytes, b"\r\n"].concat())?
            }
            Piece::Hold(hold) => {
                out.flush()?;
                while !hold.is_released_within(Duration::from_millis(5)) {
                    if !matches!(recv(stream, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT), Err(Errno::AGAIN)) {
                        return Err(ErrorKind::ConnectionAborted.into());
                    }
                }
            }
            Piece::Cut => return out.flush().map(|()| false),
        }
    }
    write!(out, "0\r\n\r\n")?;
    out.flush().map(|()| true)
}
