//! The HTTP client that `object_store` is given, which drops the bodies of errors.

use futures_util::future::BoxFuture;
use object_store::{
    ClientOptions, HeaderValue,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
};

/// Makes clients that never read the body of an error, which can be endless or quote a credential.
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
        let mut response = self.client.execute(request).await?;
        match response.status().as_u16() {
            200..300 => {
                // The library requires a `Content-Length`. No code here relies on its value.
                response.headers_mut().entry("content-length").or_insert(HeaderValue::from(0));
                Ok(response)
            }
            401 | 403 | 404 => Ok(response.map(|_| Vec::<u8>::new().into())),
            status => {
                let advice = match status {
                    301 | 400 if self.is_s3 => " (is AWS_REGION the bucket's region?)",
                    _ => "",
                };
                let cause = format!("the server answered {}{advice}", response.status());
                Err(HttpError::new(HttpErrorKind::Unknown, std::io::Error::other(cause)))
            }
        }
    }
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
