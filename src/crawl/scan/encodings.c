#include "crawl/scan/encodings.h"

#include "base/util.h"
#include "crawl/scan/text.h"

#define ISO_8859(n) "iso-8859-" #n " iso8859-" #n " iso8859" #n " iso_8859-" #n " "
#define WINDOWS(n) "windows-" #n " cp" #n " x-cp" #n " "
#define SINGLE_BYTE(iconv_name, list)                                                              \
    { iconv_name, FORM_SINGLE_BYTE, list, NULL }

static const struct encoding encodings[] = {
    {"UTF-8", FORM_UTF8, "utf-8 utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
     NULL},
    SINGLE_BYTE("CP1252",
                WINDOWS(1252) ISO_8859(1) "iso_8859-1:1987 iso-ir-100 latin1 l1 csisolatin1 cp819 "
                                          "ibm819 ascii us-ascii ansi_x3.4-1968 x-user-defined"),
    SINGLE_BYTE("CP1250", WINDOWS(1250)),
    SINGLE_BYTE("CP1251", WINDOWS(1251)),
    SINGLE_BYTE("CP1253", WINDOWS(1253)),
    SINGLE_BYTE("CP1254",
                WINDOWS(1254) ISO_8859(9) "iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5"),
    SINGLE_BYTE("CP1255", WINDOWS(1255)),
    SINGLE_BYTE("CP1256", WINDOWS(1256)),
    SINGLE_BYTE("CP1257", WINDOWS(1257)),
    SINGLE_BYTE("CP1258", WINDOWS(1258)),
    SINGLE_BYTE("CP874", "windows-874 dos-874 tis-620 iso-8859-11 iso8859-11 iso885911"),
    SINGLE_BYTE("CP866", "ibm866 866 cp866 csibm866"),
    SINGLE_BYTE("ISO-8859-2", ISO_8859(2) "iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2"),
    SINGLE_BYTE("ISO-8859-3", ISO_8859(3) "iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3"),
    SINGLE_BYTE("ISO-8859-4", ISO_8859(4) "iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4"),
    SINGLE_BYTE("ISO-8859-5", ISO_8859(5) "iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic"),
    SINGLE_BYTE("ISO-8859-6",
                ISO_8859(6) "iso_8859-6:1987 iso-ir-127 arabic asmo-708 ecma-114 csisolatinarabic "
                            "iso-8859-6-e iso-8859-6-i csiso88596e csiso88596i"),
    SINGLE_BYTE("ISO-8859-7", ISO_8859(7) "iso_8859-7:1987 iso-ir-126 greek greek8 ecma-118 "
                                          "elot_928 csisolatingreek sun_eu_greek"),
    SINGLE_BYTE("ISO-8859-8",
                ISO_8859(8) "iso_8859-8:1988 iso-ir-138 hebrew visual logical csisolatinhebrew "
                            "iso-8859-8-e iso-8859-8-i csiso88598e csiso88598i"),
    SINGLE_BYTE("ISO-8859-10", "iso-8859-10 iso8859-10 iso885910 iso-ir-157 latin6 l6 csisolatin6"),
    SINGLE_BYTE("ISO-8859-13", "iso-8859-13 iso8859-13 iso885913"),
    SINGLE_BYTE("ISO-8859-14", "iso-8859-14 iso8859-14 iso885914"),
    SINGLE_BYTE("ISO-8859-15", ISO_8859(15) "l9 csisolatin9"),
    SINGLE_BYTE("ISO-8859-16", "iso-8859-16"),
    SINGLE_BYTE("KOI8-R", "koi8-r koi8_r koi8 koi cskoi8r"),
    SINGLE_BYTE("KOI8-U", "koi8-u koi8-ru"),
    SINGLE_BYTE("MACINTOSH", "macintosh mac x-mac-roman csmacintosh"),
    SINGLE_BYTE("MAC-CYRILLIC", "x-mac-cyrillic x-mac-ukrainian"),
    {"GB18030", FORM_DOUBLE_BYTE,
     "gbk x-gbk gb2312 gb_2312 gb_2312-80 chinese csgb2312 csiso58gb231280 iso-ir-58", "GBK"},
    {"GB18030", FORM_DOUBLE_BYTE, "gb18030", NULL},
    {"BIG5-HKSCS", FORM_DOUBLE_BYTE, "big5 big5-hkscs cn-big5 csbig5 x-x-big5", "BIG5"},
    {"CP949", FORM_DOUBLE_BYTE,
     "euc-kr cseuckr windows-949 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 "
     "csksc56011987 iso-ir-149",
     NULL},
    {"CP932", FORM_SHIFT_JIS,
     "shift_jis shift-jis sjis x-sjis ms932 ms_kanji windows-31j csshiftjis", NULL},
    {"EUC-JP-MS", FORM_EUC, "euc-jp x-euc-jp cseucpkdfmtjapanese", NULL},
    {"ISO-2022-JP-2", FORM_ISO_2022, "iso-2022-jp csiso2022jp", "ISO-2022-JP"},
    {"UTF-16BE", FORM_UTF16, "utf-16be unicodefffe", NULL},
    {"UTF-16LE", FORM_UTF16, "utf-16le utf-16 unicode unicodefeff ucs-2 iso-10646-ucs-2 csunicode",
     NULL},
};

const struct encoding *gyre__encoding_labelled(gyre_slice label) {
    if (!label.size || !(label = trim_spaces(label)).size) return NULL;
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        for (gyre_slice labels = slice_of(encodings[i].labels); labels.size;)
            if (slice_equal_any_case(take_word(&labels), label)) return &encodings[i];
    return NULL;
}
