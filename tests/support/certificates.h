/* Certificates made on the spot. */
#ifndef GYRE_TESTS_SUPPORT_CERTIFICATES_H
#define GYRE_TESTS_SUPPORT_CERTIFICATES_H

/* VALID and EXPIRED are for "localhost" and 127.0.0.1, and OTHER_NAME for "other.test". Those three
 * are from AUTHORITY; STRANGER is from another, and SELF_SIGNED from none. STEADY, for a.test,
 * b.test and 127.0.0.1, is its own authority, and its signatures are all of one length. */
enum certificate {
    AUTHORITY,
    VALID,
    EXPIRED,
    OTHER_NAME,
    STRANGER,
    SELF_SIGNED,
    STEADY,
    CERTIFICATES
};

/* The path of a PEM file with the certificate and its key. It is removed at exit. */
const char *certificate_file(enum certificate which);

#endif
