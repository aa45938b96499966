//! MCP over Streamable HTTP, in both eras on one endpoint. This is a transport: a [`Session`] does the protocol.
//!
//! A request passes `access` and `routes`. Then `post` gives its message to one of the `clients`, and `exchange` turns
//! what the session sends into the response. The `console` shares the port.
//!
//! [`Session`]: super::mcp::Session

mod access;
mod budget;
mod clients;
mod connections;
mod console;
mod exchange;
mod modern;
mod post;
mod response;
mod routes;

pub use routes::url_of;

use super::mcp::Gateway;
use crate::home::{Auth, Endpoint, Home};
use crate::settings::HttpFlags;
use crate::text::random_token;
use crate::token::Keyring;
use anyhow::{Context, ensure};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

const BACKLOG: u32 = 1024;

/// A port that is held, and not served yet.
pub struct Port {
    listener: TcpListener,
    access: access::Access,
    flags: HttpFlags,
}

/// What all connections share.
struct Server {
    gateway: &'static Gateway,
    flags: HttpFlags,
    access: access::Access,
    clients: clients::Clients,
    budgets: budget::Budgets,
    /// Opens the console's files.
    pass: String,
    draining: CancellationToken,
    closing: CancellationToken,
}

impl Port {
    pub fn bind(home: &Home, flags: HttpFlags) -> anyhow::Result<Self> {
        let wanted = flags.listen;
        ensure!(!flags.no_auth || wanted.ip().is_loopback(), "--no-auth works on loopback only, and not on {wanted}");
        let keyring = Keyring::open(home)?;
        let listen = || {
            let socket = if wanted.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(wanted)?;
            socket.listen(BACKLOG)
        };
        let listener = listen().with_context(|| format!("cannot listen on {wanted} (choose another with --listen)"))?;
        Ok(Self { access: access::Access::new(&flags, listener.local_addr()?, keyring), listener, flags })
    }

    /// How a client on this machine reaches it.
    pub fn endpoint(&self) -> Endpoint {
        let mut address = self.access.address;
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        let auth = match (self.flags.no_auth, self.access.keyring.has_given()) {
            (true, _) => Auth::None,
            (false, true) => Auth::Given,
            (false, false) => Auth::Stored,
        };
        Endpoint { url: format!("http://{address}/mcp"), auth }
    }

    /// Once `draining`, the streams that answer no call end. Once `closing`, the task ends with the last response.
    pub(super) fn serve(
        self,
        gateway: &'static Gateway,
        draining: CancellationToken,
        closing: CancellationToken,
    ) -> JoinHandle<()> {
        let Self { listener, access, flags } = self;
        let (clients, budgets) = (Default::default(), budget::Budgets::new(gateway.daemon.limits.max_frame, &flags));
        let server = Server { gateway, flags, access, clients, budgets, pass: random_token(), draining, closing };
        let server: &Server = Box::leak(Box::new(server));
        tokio::spawn(server.tend_clients());
        tokio::spawn(connections::serve(server, listener))
    }
}
