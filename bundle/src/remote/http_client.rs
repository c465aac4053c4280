//! The HTTP client that `object_store` is given, which drops the bodies of errors.

use std::io;

use futures_util::{StreamExt, future::BoxFuture};
use object_store::{
    ClientOptions, HeaderValue,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
};

use super::denial::blames_credentials;

/// How much of an error's body is searched for S3's error code, which comes first in it.
const MAX_ERROR_BYTES: usize = 2 << 10;

/// Makes clients that never pass on the body of an error, which can be endless or quote a
/// credential.
#[derive(Debug)]
pub struct BodyDroppingConnector {
    pub is_s3: bool,
}

#[derive(Debug)]
struct BodyDroppingClient {
    client: HttpClient,
    is_s3: bool,
}

impl HttpConnector for BodyDroppingConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let connect = |options: &ClientOptions| ReqwestConnector::default().connect(options);
        // A minimal container has no system certificates, and can still use plain HTTP.
        let bare = |_| connect(&options.clone().with_no_system_certificates(true));
        let client = connect(options).or_else(bare)?;
        Ok(HttpClient::new(BodyDroppingClient { client, is_s3: self.is_s3 }))
    }
}

impl BodyDroppingClient {
    async fn answer(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        // The answer to HEAD has no body to give a reason. HEAD is sent only after a GET has worked,
        // so what can have changed is that the token has expired.
        let is_head_with_token =
            request.method() == "HEAD" && request.headers().contains_key("x-amz-security-token");
        // The library has to see a 403 to this request, to fall back on the older metadata protocol.
        let asks_for_metadata_token =
            request.headers().contains_key("x-aws-ec2-metadata-token-ttl-seconds");
        let mut response = self.client.execute(request).await?;
        let status = response.status();
        let failure = |advice: &str| {
            let cause = io::Error::other(format!("the server answered {status}{advice}"));
            HttpError::new(HttpErrorKind::Unknown, cause)
        };
        let wrong_region = || failure(" (is AWS_REGION the bucket's region?)");
        // A status would not do: the library hides the one that a source of credentials answers with.
        let denial = || {
            HttpError::new(HttpErrorKind::Unknown, io::Error::from(io::ErrorKind::PermissionDenied))
        };
        match status.as_u16() {
            200..=299 => {
                // The library requires a `Content-Length`. No code here relies on its value.
                response.headers_mut().entry("content-length").or_insert(HeaderValue::from(0));
                Ok(response)
            }
            401 | 403 if !asks_for_metadata_token => Err(denial()),
            401 | 403 | 404 => Ok(response.map(|_| Vec::<u8>::new().into())),
            400 if self.is_s3 => {
                let is_denied =
                    is_head_with_token || blames_credentials(&start_of_body(response).await);
                Err(if is_denied { denial() } else { wrong_region() })
            }
            301 if self.is_s3 => Err(wrong_region()),
            _ => Err(failure("")),
        }
    }
}

async fn start_of_body(response: HttpResponse) -> Vec<u8> {
    let (mut start, mut chunks) = (Vec::new(), response.into_body().bytes_stream());
    while start.len() < MAX_ERROR_BYTES
        && let Some(Ok(chunk)) = chunks.next().await
    {
        start.extend(chunk.iter().take(MAX_ERROR_BYTES - start.len()));
    }
    start
}

impl HttpService for BodyDroppingClient {
    fn call<'client, 'call>(
        &'client self,
        request: HttpRequest,
    ) -> BoxFuture<'call, Result<HttpResponse, HttpError>>
    where
        'client: 'call,
        Self: 'call,
    {
        Box::pin(self.answer(request))
    }
}
