//! Which of S3's answers with status 400 are about the credentials.

/// What the body of such an answer holds. The codes are those of S3, and of the token service that
/// gives a web identity its credentials.
const SIGNS_OF_DENIAL: [&str; 7] = [
    "<Code>ExpiredToken</Code>",
    "<Code>ExpiredTokenException</Code>",
    "<Code>InvalidToken</Code>",
    "<Code>TokenRefreshRequired</Code>",
    "<Code>InvalidIdentityToken</Code>",
    "<Code>InvalidAccessKeyId</Code>",
    // The code of a garbled access key is also that of a wrong region, so its message decides.
    "Credential is mal-formed",
];

/// Whether `body`, of an answer with status 400, says that the credentials are expired or wrong.
pub fn blames_credentials(body: &[u8]) -> bool {
    let body = String::from_utf8_lossy(body);
    SIGNS_OF_DENIAL.iter().any(|sign| body.contains(sign))
}
