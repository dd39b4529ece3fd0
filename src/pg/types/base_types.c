/* Input and output of the two base types. docs/format.md specifies what they write. */
#include "pg/types/values.h"

#include "common/base64.h"
#include "libpq/pqformat.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

/* The first byte, so that one type's value is never read as the other's. */
typedef enum TypeTag : char { TAG_STATS = 'S', TAG_DETAIL = 'M' } TypeTag;

static uint32 compute_checksum(const char *data, size_t size) {
    pg_crc32c crc;
    INIT_CRC32C(crc);
    COMP_CRC32C(crc, data, size);
    FIN_CRC32C(crc);
    CHECK_FOR_INTERRUPTS();
    return crc;
}

static Bytes encode_value(TypeTag tag, Datum value) {
    Bytes out = {};
    bytes_put_u8(&out, (unsigned)tag);
    if (tag == TAG_STATS)
        stats_write((const Stats *)PG_DETOAST_DATUM(value), &out);
    else
        stored_model_write(detail_get_contents((const Detail *)PG_DETOAST_DATUM(value)), &out);
    bytes_put_u32(&out, compute_checksum(out.data, out.size));
    return out;
}

static Datum decode_value(TypeTag tag, const char *data, size_t size) {
    uint32 stored_checksum;
    if (size <= sizeof stored_checksum)
        raise_corrupt_value(
            format_string("the input is not of this type: expected more than %zu bytes, found %zu",
                          sizeof stored_checksum, size));
    if (data[0] != tag)
        raise_corrupt_value(
            format_string("the input is not of this type: expected the tag 0x%02x, found 0x%02x",
                          (unsigned)tag, (unsigned char)data[0]));
    size -= sizeof stored_checksum;
    memcpy(&stored_checksum, data + size, sizeof stored_checksum);
    uint32 checksum = compute_checksum(data, size);
    if (pg_ntoh32(stored_checksum) != checksum)
        raise_corrupt_value(format_string("expected the checksum %08x, found %08x", checksum,
                                          pg_ntoh32(stored_checksum)));
    ByteReader in = byte_reader_create(data + 1, size - 1);
    if (tag == TAG_STATS)
        return make_stats_result(stored_stats_read(in));
    return PointerGetDatum(detail_create(stored_model_read(in)));
}

static Datum format_base64(Bytes bytes) {
    int capacity = pg_b64_enc_len((int)bytes.size);
    char *text = palloc((size_t)capacity + 1);
    text[pg_b64_encode((const void *)bytes.data, (int)bytes.size, text, capacity)] = '\0';
    CHECK_FOR_INTERRUPTS();
    return CStringGetDatum(text);
}

static Datum parse_base64(TypeTag tag, const char *text) {
    CHECK_FOR_INTERRUPTS();
    const char *const whitespace = " \t\r\n";
    text += strspn(text, whitespace);
    size_t length = strcspn(text, whitespace);
    int capacity = pg_b64_dec_len((int)Min(length, PG_INT32_MAX / 3));
    void *data = palloc((size_t)capacity);
    int size = pg_b64_decode(text, (int)length, data, capacity);
    if (size < 0 || text[length + strspn(text + length, whitespace)] != '\0')
        ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                errmsg("invalid linreg value: expected base64 text"),
                errhint("Pass the value exactly as linreg wrote it."));
    return decode_value(tag, data, (size_t)size);
}

static Datum send_binary(Bytes bytes) {
    StringInfoData message;
    pq_begintypsend(&message);
    pq_sendbytes(&message, bytes.data, (int)bytes.size);
    return PointerGetDatum(pq_endtypsend(&message));
}

static Datum receive_binary(TypeTag tag, Datum buffer) {
    StringInfo message = (StringInfo)DatumGetPointer(buffer);
    int size = message->len - message->cursor;
    return decode_value(tag, pq_getmsgbytes(message, size), (size_t)size);
}

SQL_FUNCTION(linreg_stats_in) {
    return parse_base64(TAG_STATS, PG_GETARG_CSTRING(0));
}

SQL_FUNCTION(linreg_stats_out) {
    return format_base64(encode_value(TAG_STATS, PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(linreg_stats_recv) {
    return receive_binary(TAG_STATS, PG_GETARG_DATUM(0));
}

SQL_FUNCTION(linreg_stats_send) {
    return send_binary(encode_value(TAG_STATS, PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(linreg_detail_in) {
    return parse_base64(TAG_DETAIL, PG_GETARG_CSTRING(0));
}

SQL_FUNCTION(linreg_detail_out) {
    return format_base64(encode_value(TAG_DETAIL, PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(linreg_detail_recv) {
    return receive_binary(TAG_DETAIL, PG_GETARG_DATUM(0));
}

SQL_FUNCTION(linreg_detail_send) {
    return send_binary(encode_value(TAG_DETAIL, PG_GETARG_DATUM(0)));
}
